// A graph may reshape its heads between any two ops. So this follows each value
// with its index as a function of the new logits', and rebuilds it there.
#include "compiler/Transforms/Core/FormAttention.h"

#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TT/Programs.h"

#include <cfloat>

namespace mlir::tt {
namespace {

using namespace core;

Operation *getSourceOp(const Access &access) {
  return access.isPlain() ? access.pieces[0].source.getDefiningOp() : nullptr;
}

/// An operand of the elementwise op that `access` reads.
Access readOperand(const Access &access, unsigned operand) {
  return Access::of(getSourceOp(access)->getOperand(operand), access.shape,
                    access.pieces[0].index)
      .composePlainly();
}

std::optional<double> getFill(const Access &access) {
  auto fill = dyn_cast_if_present<FloatAttr>(access.pieces[0].fill);
  return fill ? std::optional(fill.getValueAsDouble()) : std::nullopt;
}

bool isHeld(Type type) { return type.isF32() || type.isBF16(); }

/// Reads past the casts that change no value.
Access skipWidening(Access access) {
  for (access = access.composePlainly();
       applies(getSourceOp(access), Fn::Typecast) &&
       getElementType(getSourceOp(access)->getOperand(0)).isBF16() &&
       isHeld(getElementType(access.pieces[0].source));) {
    access = readOperand(access, 0);
  }
  return access;
}

/// Reads past the factors in f32 that shrink an operand of the first product,
/// as PyTorch's do. Its scores can take them, and the operand then stays bf16.
Access skipFactors(Access access, double &scale) {
  access = skipWidening(access);
  Operation *op = getSourceOp(access);
  std::optional<double> factor =
      applies(op, Fn::Multiply) && getElementType(op->getResult(0)).isF32()
          ? getFill(readOperand(access, 1))
          : std::nullopt;
  if (!factor || !(*factor > 0x1p-10 && *factor <= 1)) {
    return access;
  }
  scale *= *factor;
  return skipFactors(readOperand(access, 0), scale);
}

/// Rewrites one attention, with `group` heads to each new matrix.
class Former {
public:
  Former(ContractOp mix, int64_t group)
      : mix(mix), context(mix.getContext()), shape(getShape(mix.getLhs())),
        rank(shape.size()), index(tt::getDims(context, rank)) {
    if (group > 1) {
      int64_t queries = shape[rank - 2];
      shape[rank - 3] /= group;
      shape[rank - 2] *= group;
      index[rank - 3] =
          index[rank - 3] * group + index[rank - 2].floorDiv(queries);
      index[rank - 2] = index[rank - 2] % queries;
    }
  }

  /// What it builds before it fails is left unused.
  bool run() {
    std::optional<Access> values = readRhs(mix, index);
    if (!values) {
      return false;
    }
    isCoarse =
        values->isPlain() && getElementType(values->pieces[0].source).isBF16();
    if (!peel(Access::of(mix.getLhs(), shape, index)) || !matchWeights() ||
        !findScope()) {
      return false;
    }
    Value scores = restate(logits);
    return scores && replace(scores, *values);
  }

private:
  /// What is done to whole rows of weights, and so can be done to their sums.
  struct Step {
    ElementwiseOp op;
    /// Which operand is the weights.
    unsigned position;
    Access at;
  };

  bool isAlongRow(const Access &access) const {
    return access.dependsOn(rank - 1);
  }

  /// Weights that go to the matrix unit as bf16 may skip roundings to that.
  bool mayRoundLess(Operation *op) const {
    Type type = getElementType(op->getResult(0));
    return type.isF32() || (type.isBF16() && isCoarse);
  }

  Access skipCasts(Access access) const {
    for (access = access.composePlainly();
         applies(getSourceOp(access), Fn::Typecast) &&
         mayRoundLess(getSourceOp(access)) &&
         isHeld(getElementType(getSourceOp(access)->getOperand(0)));) {
      access = readOperand(access, 0);
    }
    return access;
  }

  /// Finds the steps between the exponential and the product.
  bool peel(const Access &from) {
    Access at = skipCasts(from);
    auto op = dyn_cast_if_present<ElementwiseOp>(getSourceOp(at));
    if (!op || !mayRoundLess(op)) {
      return false;
    }
    if (op.getFn() == Fn::Exp) {
      weights = at;
      return true;
    }
    auto operands =
        llvm::map_to_vector(llvm::seq(op->getNumOperands()),
                            [&](unsigned i) { return readOperand(at, i); });
    auto along = [&](const Access &operand) { return isAlongRow(operand); };
    unsigned position = llvm::find_if(operands, along) - operands.begin();
    bool commutes = llvm::count_if(operands, along) == 1 &&
                    (op.getFn() == Fn::Multiply ||
                     (op.getFn() == Fn::Div && position == 0) ||
                     (op.getFn() == Fn::Where && position != 0 &&
                      getFill(operands[3 - position]) == 0.0));
    steps.push_back({op, position, at});
    return commutes && peel(operands[position]);
  }

  /// Whether `at` reads `fn` of each row of `terms`.
  bool isReduction(const Access &at, Fn fn, const Access &terms) const {
    auto op = dyn_cast_if_present<ReduceOp>(getSourceOp(at));
    if (!reduces(op, fn) || op.getAxes().size() != 1 ||
        op.countTerms() != shape.back()) {
      return false;
    }
    SmallVector<AffineExpr> place = at.pieces[0].index;
    place[op.getAxes()[0]] = index.back();
    Access input = Access::of(op.getInput(), shape, place);
    return (fn == Fn::Add ? skipCasts(input) : skipWidening(input)) == terms;
  }

  bool matchWeights() {
    Access shifted = skipCasts(readOperand(weights, 0));
    if (!applies(getSourceOp(shifted), Fn::Subtract) ||
        !mayRoundLess(getSourceOp(shifted))) {
      return false;
    }
    logits = skipWidening(readOperand(shifted, 0));
    Access top = skipWidening(readOperand(shifted, 1));
    hasFloor = applies(getSourceOp(top), Fn::Maximum) &&
               getFill(readOperand(top, 1)) == -FLT_MAX;
    top = hasFloor ? skipWidening(readOperand(top, 0)) : top;
    return !isAlongRow(top) && isReduction(top, Fn::Maximum, logits);
  }

  static Operation *findProduct(Operation *op, int depth) {
    if (!isa_and_present<ElementwiseOp, RemapOp>(op) || depth == 0) {
      return dyn_cast_if_present<ContractOp>(op);
    }
    for (Value operand : op->getOperands()) {
      if (countElements(getShape(operand)) ==
          countElements(getShape(op->getResult(0)))) {
        if (Operation *found =
                findProduct(operand.getDefiningOp(), depth - 1)) {
          return found;
        }
      }
    }
    return nullptr;
  }

  /// Finds all that depends on the scores. Only the second product may need it.
  bool findScope() {
    constexpr int kMaxDepth = 12;
    constexpr size_t kMostOps = 64;
    auto product = cast_if_present<ContractOp>(
        findProduct(getSourceOp(logits), kMaxDepth));
    if (!product || product.isExact()) {
      return false;
    }
    scope.insert(product);
    for (size_t next = 0; next < scope.size(); ++next) {
      Operation *op = scope[next];
      if (next == kMostOps || op->getBlock() != mix->getBlock() ||
          !op->isBeforeInBlock(mix) || !isCore(op) || !mayFuse(op, mix) ||
          !(isa<RemapOp>(op) || computeAlike(op, mix))) {
        return false;
      }
      scope.insert_range(llvm::make_filter_range(
          op->getUsers(), [&](Operation *user) { return user != mix; }));
    }
    return !scope.contains(mix.getRhs().getDefiningOp());
  }

  /// A product's rhs for its result at `place`, if all rows share it. It is
  /// over [batch..., K, N]. Keys, which have a `scale`, are turned.
  std::optional<Access> readRhs(ContractOp op, ArrayRef<AffineExpr> place,
                                double *scale = nullptr) const {
    bool turned = scale != nullptr;
    // One more dimension stands for K, and the last of the others for N.
    Shape wide = join(shape, Shape{op.getDepth()});
    wide[rank - 1] = getShape(op).back();
    SmallVector<AffineExpr> dims = tt::getDims(context, rank + 1);
    SmallVector<AffineExpr> inRhs(place);
    inRhs.end()[-2] = dims[rank];
    Access access = skipWidening(Access::of(op.getRhs(), wide, inRhs));
    access = scale ? skipFactors(access, *scale) : access;
    if (access.dependsOn(rank - 2)) {
      return std::nullopt;
    }
    Shape matrix = shape;
    matrix[rank - 2] = wide[turned ? rank - 1 : rank];
    matrix[rank - 1] = wide[turned ? rank : rank - 1];
    dims[rank] = dims[turned ? rank - 1 : rank - 2];
    dims[rank - 1] = dims[turned ? rank - 2 : rank - 1];
    dims[rank - 2] = getAffineConstantExpr(0, context);
    return access.at(matrix, dims);
  }

  /// What an access reads, as a tensor for `user`.
  Value materialize(const Access &access, Operation *user) {
    GraphBuilder b(user, mix);
    const Access::Piece &piece = access.pieces[0];
    return piece.source
               ? b.remap(access.shape, Source{piece.source, piece.index})
               : b.broadcast(b.scalar(piece.fill, piece.fill.getType()),
                             access.shape);
  }

  Value clone(Operation *op, ArrayRef<int64_t> newShape, ValueRange operands) {
    OpBuilder builder(mix);
    return mlir::clone(builder, op,
                       getTensorType(op->getResult(0)).clone(newShape),
                       operands)
        ->getResult(0);
  }

  Value restateProduct(ContractOp op, ArrayRef<AffineExpr> place) {
    // Keys are mostly stored by rows. If not, the two turns cancel.
    double scale = 1;
    std::optional<Access> keys = readRhs(op, place, &scale);
    if (!keys || place.back() != index.back() ||
        getShape(op).back() != shape.back() ||
        llvm::any_of(place.drop_back(), [&](AffineExpr expr) {
          return expr.isFunctionOfDim(rank - 1);
        })) {
      return nullptr;
    }
    Shape rows = shape;
    rows.back() = op.getDepth();
    GraphBuilder b(op, mix);
    Type type = getElementType(op.getLhs());
    Value lhs = materialize(
        skipFactors(Access::of(op.getLhs(), rows, place), scale), op);
    Axes order = getOtherAxes(rank, {});
    std::swap(order[rank - 2], order[rank - 1]);
    Value rhs = b.permute(materialize(*keys, op), order);
    Value scores = clone(op, shape, {b.cast(lhs, type), b.cast(rhs, type)});
    return scale == 1 ? scores : b.apply(Fn::Multiply, scores, scale);
  }

  /// The logits, or a factor of the result. Null if it cannot be followed.
  Value restate(const Access &at, Operation *user = nullptr) {
    Operation *op = getSourceOp(at);
    if (!scope.contains(op)) {
      return materialize(at, user);
    }
    GraphBuilder b(op, mix);
    if (auto product = dyn_cast<ContractOp>(op)) {
      return total ? nullptr : restateProduct(product, at.pieces[0].index);
    }
    if (isa<ReduceOp>(op) && total) {
      Access inLogits = at.at(shape, tt::getDims(context, rank));
      bool isTotal = isReduction(inLogits, Fn::Add, weights);
      usesTotal |= isTotal;
      return isTotal || isReduction(inLogits, Fn::Maximum, logits)
                 ? b.cast(isTotal ? total : top,
                          getElementType(op->getResult(0)))
                 : nullptr;
    }
    if (!isa<ElementwiseOp>(op)) {
      return nullptr;
    }
    auto operands =
        llvm::map_to_vector(llvm::seq(op->getNumOperands()), [&](unsigned i) {
          return restate(readOperand(at, i), op);
        });
    return llvm::is_contained(operands, Value())
               ? nullptr
               : clone(op, at.shape, operands);
  }

  bool replace(Value scores, const Access &values) {
    GraphBuilder b(getSourceOp(weights), mix);
    Type f32 = b.getBuilder().getF32Type();
    scores = b.cast(scores, f32);
    Value greatest = b.reduce(Fn::Maximum, scores, rank - 1);
    Value powers =
        b.apply(Fn::Exp, b.apply(Fn::Subtract, scores,
                                 b.apply(Fn::Maximum, greatest, -FLT_MAX)));
    Value sum = b.reduce(Fn::Add, powers, rank - 1);
    Shape resultShape = shape;
    resultShape.back() = getShape(mix).back();
    GraphBuilder last(mix);
    Value result =
        last.create<ContractOp>(RankedTensorType::get(resultShape, f32), powers,
                                last.cast(materialize(values, mix), f32));
    result.getDefiningOp()->setAttr(kExactAttr,
                                    b.getBuilder().getBoolAttr(false));

    // What follows has the result's shape, so that it stays with the product.
    top = b.broadcast(greatest, resultShape);
    total = b.broadcast(sum, resultShape);
    // Without a floor, a row of -inf has weights of NaN.
    if (!hasFloor) {
      total = b.apply(Fn::Add, total, b.apply(Fn::Subtract, top, top));
    }
    for (Step step : llvm::reverse(steps)) {
      GraphBuilder own(step.op, mix);
      SmallVector<GraphBuilder::Operand> operands;
      for (unsigned i : llvm::seq(step.op->getNumOperands())) {
        Value operand =
            i == step.position
                ? result
                : restate(readOperand(step.at, i)
                              .at(resultShape, tt::getDims(context, rank)),
                          step.op);
        if (!operand) {
          return false;
        }
        operands.push_back(getElementType(operand).isFloat()
                               ? own.cast(operand, f32)
                               : operand);
      }
      result = own.applyToList(step.op.getFn(), operands);
    }
    if (usesTotal) {
      mix.replaceAllUsesWith(
          last.reshape(last.cast(result, getElementType(mix)), getShape(mix)));
    }
    return usesTotal;
  }

  ContractOp mix;
  MLIRContext *context;
  /// Of the new logits, and the old ones' index at each place of them.
  Shape shape;
  unsigned rank;
  SmallVector<AffineExpr> index;
  bool isCoarse = false;

  SmallVector<Step, 0> steps;
  Access weights;
  Access logits;
  bool hasFloor = false;
  SetVector<Operation *> scope;

  /// The new ones, in the result's shape.
  Value top;
  Value total;
  bool usesTotal = false;
};

/// Whether an exponential is near enough before a value to be a softmax's.
bool followsExp(Value value, int depth) {
  Operation *op = value.getDefiningOp();
  return applies(op, Fn::Exp) ||
         (isa_and_present<ElementwiseOp, RemapOp>(op) && depth > 0 &&
          llvm::any_of(op->getOperands(), [&](Value operand) {
            return followsExp(operand, depth - 1);
          }));
}

} // namespace

bool formAttention(func::FuncOp program) {
  constexpr int kMaxDepth = 10;
  bool changed = false;
  for (Operation *op : getOpsInOrder(program)) {
    auto mix = dyn_cast<ContractOp>(op);
    if (!mix || mix.isExact() || !isHeld(getElementType(mix)) ||
        mix.getDepth() == 1 || !followsExp(mix.getLhs(), kMaxDepth)) {
      continue;
    }
    ArrayRef<int64_t> shape = getShape(mix);
    bool isThin = shape.size() > 2 && shape.end()[-2] < kTileSide;
    int64_t heads = isThin ? shape.end()[-3] : 1;
    constexpr int64_t kMostSharing = 128;
    for (int64_t group = std::min(heads, kMostSharing); group >= 1; --group) {
      if (heads % group == 0 && Former(mix, group).run()) {
        changed = true;
        break;
      }
    }
  }
  return changed;
}

} // namespace mlir::tt
