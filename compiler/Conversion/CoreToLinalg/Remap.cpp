#include "compiler/Conversion/CoreToLinalg/Lowering.h"
#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Support/Indexing.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tt::core {

static bool isPlain(RemapOp op) {
  return op.getSources().size() == 1 && op.getIndices().empty();
}

bool isProjection(RemapOp op) {
  if (!isPlain(op)) {
    return false;
  }
  return llvm::all_of(
      llvm::zip(op.getMap(0).getResults(), getShape(op.getSources()[0])),
      [&](auto axis) {
        auto [position, length] = axis;
        auto dim = dyn_cast<AffineDimExpr>(position);
        return dim ? op.getType().getDimSize(dim.getPosition()) == length
                   : isa<AffineConstantExpr>(position);
      });
}

/// Whether the remap can be shown to leave every element where it is in memory.
static bool isReshape(RemapOp op) {
  ArrayRef<int64_t> from = getShape(op.getSources()[0]);
  ArrayRef<int64_t> to = op.getType().getShape();
  if (!isPlain(op) || countElements(from) != countElements(to) ||
      countElements(to) == 1) {
    return false;
  }
  MLIRContext *context = op.getContext();
  AffineExpr distance = flattenIndex(context, op.getMap(0).getResults(), from) -
                        flattenIndex(context, getDims(context, to.size()), to);
  return op.getMap(0) == reshapeView(context, from, to).map ||
         simplifyAffineExpr(distance, to.size(), 0) == 0;
}

static Value reshape(ImplicitLocOpBuilder &b, Value tensor,
                     ArrayRef<int64_t> shape) {
  if (getShape(tensor) == shape) {
    return tensor;
  }
  if (getRank(tensor) > 1) {
    tensor = tensor::CollapseShapeOp::create(
        b, tensor, llvm::to_vector<2>(llvm::seq(getRank(tensor))));
  }
  if (shape.size() > 1) {
    tensor = tensor::ExpandShapeOp::create(
        b, RankedTensorType::get(shape, getElementTypeOrSelf(tensor)), tensor,
        llvm::to_vector<2>(llvm::seq<int64_t>(shape.size())));
  }
  return tensor;
}

namespace {

/// The loops that compute a remap. The innermost axis is split wherever a map
/// divides it evenly, which leaves the innermost loop with a plain run to copy.
class Loops {
public:
  explicit Loops(RemapOp op)
      : shape(op.getType().getShape()),
        index(getDims(op.getContext(), shape.size())) {
    if (shape.empty()) {
      return;
    }
    SmallVector<int64_t> divisors;
    for (auto map : op.getMaps().getAsValueRange<AffineMapAttr>()) {
      map.walkExprs([&](AffineExpr expr) {
        if (AffineBinaryOpExpr division = asDivision(expr);
            division && division.getLHS().isFunctionOfDim(shape.size() - 1)) {
          divisors.push_back(getDivisor(division));
        }
      });
    }
    llvm::sort(divisors, std::greater<>());
    size_t last = shape.size() - 1;
    for (int64_t divisor : divisors) {
      if (divisor > 1 && divisor < shape.back() &&
          shape.back() % divisor == 0) {
        shape.back() /= divisor;
        shape.push_back(divisor);
      }
    }
    index.back() = flattenIndex(
        op.getContext(),
        ArrayRef(getDims(op.getContext(), shape.size())).drop_front(last),
        ArrayRef(shape).drop_front(last));
  }

  ArrayRef<int64_t> getShape() const { return shape; }

  /// Evaluates an expression of the result's index. `variables` are the loops'
  /// indices and then the symbols.
  Value evaluate(ImplicitLocOpBuilder &b, AffineExpr expr,
                 ValueRange variables) const {
    AffineMap map =
        AffineMap::get(shape.size(), variables.size() - shape.size(),
                       simplify(expr.replaceDims(index)));
    return affine::AffineApplyOp::create(b, map, variables);
  }

  Value read(ImplicitLocOpBuilder &b, Value tensor, AffineMap map,
             ValueRange variables) const {
    return b.createOrFold<tensor::ExtractOp>(
        tensor, llvm::map_to_vector(map.getResults(), [&](AffineExpr position) {
          return evaluate(b, position, variables);
        }));
  }

private:
  static AffineBinaryOpExpr asDivision(AffineExpr expr) {
    bool divides = expr.getKind() == AffineExprKind::FloorDiv ||
                   expr.getKind() == AffineExprKind::Mod;
    return divides ? cast<AffineBinaryOpExpr>(expr)
                   : AffineBinaryOpExpr(nullptr);
  }

  static int64_t getDivisor(AffineBinaryOpExpr division) {
    return cast<AffineConstantExpr>(division.getRHS()).getValue();
  }

  /// Removes the divisions of a loop's index by at least its length.
  AffineExpr simplify(AffineExpr expr) const {
    auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
    if (!binary) {
      return expr;
    }
    AffineExpr lhs = simplify(binary.getLHS());
    if (auto dim = dyn_cast<AffineDimExpr>(lhs);
        dim && asDivision(expr) &&
        shape[dim.getPosition()] <= getDivisor(binary)) {
      return expr.getKind() == AffineExprKind::Mod ? lhs : lhs * 0;
    }
    return getAffineBinaryOpExpr(expr.getKind(), lhs,
                                 simplify(binary.getRHS()));
  }

  Shape shape;
  SmallVector<AffineExpr> index;
};

} // namespace

static Value clampIndex(ImplicitLocOpBuilder &b, Value given, Type type,
                        int64_t limit) {
  Value index = buildCast(b, given, type, b.getI64Type());
  if (!isUnsigned(type)) {
    index = arith::MaxSIOp::create(b, index,
                                   arith::ConstantIntOp::create(b, 0, 64));
  }
  index = arith::MinUIOp::create(b, index,
                                 arith::ConstantIntOp::create(b, limit, 64));
  return arith::IndexCastOp::create(b, b.getIndexType(), index);
}

static Value holds(ImplicitLocOpBuilder &b, const Loops &loops,
                   IntegerSet guard, ValueRange variables) {
  Value zero = arith::ConstantIndexOp::create(b, 0);
  Value all = arith::ConstantIntOp::create(b, 1, 1);
  for (auto [constraint, isEquality] :
       llvm::zip(guard.getConstraints(), guard.getEqFlags())) {
    Value met = arith::CmpIOp::create(
        b, isEquality ? arith::CmpIPredicate::eq : arith::CmpIPredicate::sge,
        loops.evaluate(b, constraint, variables), zero);
    all = b.createOrFold<arith::AndIOp>(met, all);
  }
  return all;
}

/// Reads the first source whose guard holds. The choices follow each other, and
/// are not nested, as a remap may have any number.
static Value choose(ImplicitLocOpBuilder &b, const Lowering &lowering,
                    RemapOp op, const Loops &loops, ValueRange variables) {
  auto read = [&](unsigned i) {
    return loops.read(b, lowering.get(op.getSources()[i]), op.getMap(i),
                      variables);
  };
  unsigned count = op.getSources().size();
  if (count == 1) {
    return read(0);
  }
  Value element = buildScalar(b, 0, op.getType().getElementType());
  Value isOpen = arith::ConstantIntOp::create(b, 1, 1);
  for (unsigned i : llvm::seq(count)) {
    Value isChosen = b.createOrFold<arith::AndIOp>(
        holds(b, loops, op.getGuard(i), variables), isOpen);
    isOpen = arith::XOrIOp::create(b, isOpen, isChosen);
    element =
        scf::IfOp::create(
            b, isChosen,
            [&](OpBuilder &, Location) { scf::YieldOp::create(b, read(i)); },
            [&](OpBuilder &, Location) { scf::YieldOp::create(b, element); })
            .getResult(0);
  }
  return element;
}

Value lowerRemap(Lowering &lowering, RemapOp op) {
  ArrayRef<int64_t> shape = op.getType().getShape();
  if (isReshape(op)) {
    return reshape(lowering.builder, lowering.get(op.getSources()[0]), shape);
  }
  if (isProjection(op)) {
    return lowering.tabulate(op.getType(),
                             lowering.access(op.getSources()[0], op.getMap(0)),
                             [](ImplicitLocOpBuilder &, ValueRange elements) {
                               return elements[0];
                             });
  }
  Loops loops(op);
  Value result = lowering.tabulate(
      op.getType().clone(loops.getShape()), {},
      [&](ImplicitLocOpBuilder &b, ValueRange) {
        SmallVector<Value> variables;
        for (unsigned loop : llvm::seq(loops.getShape().size())) {
          variables.push_back(Lowering::getLoopIndex(b, loop));
        }
        for (auto [i, indices] : llvm::enumerate(op.getIndices())) {
          Value given = loops.read(b, lowering.get(indices), op.getIndexMap(i),
                                   variables);
          variables.push_back(clampIndex(
              b, given, getElementTypeOrSelf(indices), op.getIndexLimits()[i]));
        }
        return choose(b, lowering, op, loops, variables);
      });
  return reshape(lowering.builder, result, shape);
}

} // namespace mlir::tt::core
