#include "compiler/Transforms/Core/Products.h"

#include "compiler/Analysis/FixedValues.h"
#include "compiler/Analysis/TileRead.h"
#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Transforms/Core/Reshaping.h"

namespace mlir::tt {
namespace {

using core::ContractOp;

Access readWhole(Value value) {
  return Access::of(value, getShape(value),
                    getDims(value.getContext(), getRank(value)));
}

/// Whether all the rows of a matrix are one, of parameters and constants.
bool isFixedRow(Value value, const DenseSet<Value> &fixed) {
  return fixed.contains(value) &&
         !readWhole(value).composePlainly().dependsOn(getRank(value) - 2);
}

/// The argument that a product reads as its rhs, in whole tiles.
struct Weight {
  static std::optional<Weight> find(ContractOp op, const Target &target) {
    Access access = readWhole(op.getRhs()).composePlainly();
    auto argument = dyn_cast_if_present<BlockArgument>(
        access.isPlain() ? access.pieces[0].source : nullptr);
    bool isTurned = argument && findTransposed(access, target);
    if (!argument || !argument.hasOneUse() || !op.getRhs().hasOneUse() ||
        isOnDevice(argument.getType()) ||
        !isa<func::FuncOp>(argument.getOwner()->getParentOp()) ||
        (isTurned ? op.isExact() : !readsWholeTiles(access, target))) {
      return std::nullopt;
    }
    return Weight{access, isTurned, getWeightDtype(argument)};
  }

  Access access;
  bool isTurned;
  Attribute format;
};

/// The last op of the elementwise work that could follow a product in its
/// dispatch.
Operation *findEpilogueEnd(Operation *op) {
  while (op->hasOneUse() && isa<core::ElementwiseOp>(*op->user_begin())) {
    op = *op->user_begin();
  }
  return op;
}

void merge(ArrayRef<std::pair<ContractOp, Weight>> siblings) {
  ContractOp first = siblings[0].first;
  Access joined{Shape(getShape(first.getRhs())), {}, {}};
  int64_t axis = getRank(first) - 1;
  SmallVector<AffineExpr> dims = getDims(first.getContext(), axis + 1);
  SmallVector<Location> places;
  joined.shape.back() = 0;
  for (auto [op, weight] : siblings) {
    Access::Piece &piece = joined.pieces.emplace_back(weight.access.pieces[0]);
    for (AffineExpr &expr : piece.index) {
      expr = expr.replace(dims[axis], dims[axis] - joined.shape.back());
    }
    joined.shape.back() += getShape(op).back();
    piece.guard.push_back({joined.shape.back() - 1 - dims[axis], false});
    places.push_back(op.getLoc());
  }
  joined.simplify();
  OpBuilder builder(first);
  Location loc = builder.getFusedLoc(places);
  Value rhs =
      inherit(joined.createRemap(builder, loc,
                                 first.getRhs().getType().clone(joined.shape)),
              first);
  Shape shape(getShape(first));
  shape.back() = joined.shape.back();
  Operation *product = mlir::clone(builder, first, first.getType().clone(shape),
                                   {first.getLhs(), rhs});
  product->setLoc(loc);
  int64_t begin = 0;
  for (auto [op, weight] : siblings) {
    int64_t length = getShape(op).back();
    op.replaceAllUsesWith(
        GraphBuilder(op).slice(product->getResult(0), axis, begin, length));
    begin += length;
  }
}

/// The casts, and the arithmetic with fixed rows, that follow a product.
SmallVector<core::ElementwiseOp> findAffineChain(ContractOp op,
                                                 const DenseSet<Value> &fixed) {
  SmallVector<core::ElementwiseOp> chain;
  for (Value value = op; value.hasOneUse(); value = chain.back()) {
    auto next = dyn_cast<core::ElementwiseOp>(*value.user_begin());
    Type type = next ? getElementType(next) : Type();
    if (!next || !(type.isF32() || type.isBF16()) || !mayFuse(next, op) ||
        !computeAlike(next, op) || next->getBlock() != op->getBlock()) {
      break;
    }
    bool isFirst = next->getOperand(0) == value;
    if (!applies(next, Fn::Typecast) &&
        !((applies(next, Fn::Add, Fn::Multiply) ||
           (applies(next, Fn::Subtract) && isFirst)) &&
          isFixedRow(next->getOperand(isFirst), fixed))) {
      break;
    }
    chain.push_back(next);
  }
  // What is only widened again stays as narrow as it was, to be stored.
  if (!chain.empty() && applies(chain.back(), Fn::Typecast) &&
      getElementType(chain.back()).isF32()) {
    chain.pop_back();
  }
  return chain;
}

/// The sum that is the one use of a bf16, if it can share its dispatch.
std::optional<core::ElementwiseOp> findResidual(core::ElementwiseOp op) {
  Operation *sum = op->hasOneUse() ? *op->user_begin() : nullptr;
  return applies(sum, Fn::Add) && getElementType(op).isBF16() &&
                 !sum->use_empty() && sum->getBlock() == op->getBlock() &&
                 mayFuse(sum, op) && computeAlike(sum, op)
             ? std::optional(cast<core::ElementwiseOp>(sum))
             : std::nullopt;
}

void foldChain(ContractOp op, ArrayRef<core::ElementwiseOp> chain) {
  core::ElementwiseOp last = chain.back();
  GraphBuilder b(op, last);
  Type f32 = b.getBuilder().getF32Type();
  Value scale = b.scalar(1, f32);
  Value bias = b.scalar(0, f32);
  Value before = op;
  for (core::ElementwiseOp step : chain) {
    if (step.getFn() != Fn::Typecast) {
      GraphBuilder own(step, last);
      Value row =
          own.cast(own.slice(step->getOperand(step->getOperand(0) == before),
                             getRank(op) - 2, 0, 1),
                   f32);
      bias = own.apply(step.getFn(), bias, row);
      scale = step.getFn() == Fn::Multiply ? own.apply(Fn::Multiply, scale, row)
                                           : scale;
    }
    before = step;
  }
  // Scaled weights round anew, so that those of an edge filter no longer
  // cancel.
  bool scalesWeights = allowsFastMath(op) && !op.readsBlockFloats();
  Value weights = op.getRhs();
  if (scalesWeights) {
    weights = b.cast(b.apply(Fn::Multiply, b.cast(weights, f32), scale),
                     getElementType(weights));
  }
  Value product =
      b.create<ContractOp>(op.getType().clone(f32), op.getLhs(), weights);
  product.getDefiningOp()->setAttr(kExactAttr,
                                   b.getBuilder().getBoolAttr(op.isExact()));
  // A residual joins before the one rounding.
  Value norm = last;
  core::ElementwiseOp end = findResidual(last).value_or(last);
  GraphBuilder after(last, end);
  Value scaled =
      scalesWeights ? product : after.apply(Fn::Multiply, product, scale);
  Value sum = after.apply(Fn::Add, scaled, bias);
  if (end != last) {
    GraphBuilder there(end);
    sum =
        there.apply(Fn::Add, sum,
                    there.cast(end.getOperand(end.getOperand(0) == norm), f32));
  }
  end.replaceAllUsesWith(GraphBuilder(end).cast(sum, getElementType(end)));
}

/// Zero for each column of a product's rhs that is finite, and otherwise NaN.
Value flagColumns(GraphBuilder &b, ContractOp op, const Target &target) {
  Value weights = op.getRhs();
  while (auto cast = getApplication(weights, Fn::Typecast)) {
    if (!getElementType(cast.getOperand(0)).isBF16()) {
      break;
    }
    weights = cast.getOperand(0);
  }
  int64_t rank = getRank(weights);
  auto remap = weights.getDefiningOp<core::RemapOp>();
  // Weights are read the way that they are stored.
  std::optional<Access> turned =
      remap ? findTransposed(Access::ofRemap(remap), target) : std::nullopt;
  if (turned) {
    OpBuilder builder(op);
    weights = inherit(turned->createRemap(builder, op.getLoc(),
                                          remap.getType().clone(turned->shape)),
                      op);
  }
  Shape row(getShape(op));
  row[rank - 2] = 1;
  Value zeros =
      b.apply(Fn::Multiply, b.cast(weights, b.getBuilder().getF32Type()), 0.0);
  return b.reshape(b.reduce(Fn::Add, zeros, turned ? rank - 1 : rank - 2), row);
}

/// The fixed row that a product's one use adds to it or multiplies it by.
OpOperand *findBias(ContractOp op, const DenseSet<Value> &fixed) {
  Operation *sum = op->hasOneUse() ? *op->user_begin() : nullptr;
  if (!applies(sum, Fn::Add, Fn::Multiply) || !getElementType(op).isF32()) {
    return nullptr;
  }
  OpOperand &other = sum->getOpOperand(sum->getOperand(0) == op);
  return isFixedRow(other.get(), fixed) ? &other : nullptr;
}

void checkOnce(ContractOp op, OpOperand *bias, const Target &target) {
  GraphBuilder b(op);
  Value flags = flagColumns(b, op, target);
  op.setUncheckedRhs(true);
  if (bias) {
    GraphBuilder there(bias->getOwner());
    Value row = there.slice(bias->get(), getRank(op) - 2, 0, 1);
    bias->set(there.broadcast(there.apply(Fn::Add, row, flags), getShape(op)));
    return;
  }
  Type type = getElementType(op);
  op.getResult().setType(op.getType().clone(getElementType(flags)));
  op->setAttr(kExactAttr, b.getBuilder().getBoolAttr(false));
  auto uses = llvm::to_vector(llvm::make_pointer_range(op->getUses()));
  GraphBuilder after(op, op->getNextNode());
  Value result = after.cast(after.apply(Fn::Add, Value(op), flags), type);
  for (OpOperand *use : uses) {
    use->set(result);
  }
}

} // namespace

void foldNorms(func::FuncOp program) {
  DenseSet<Value> fixed = findFixedValues(program);
  for (Operation *each : getOpsInOrder(program)) {
    auto op = dyn_cast<ContractOp>(each);
    if (!op || !fixed.contains(op.getRhs()) || fixed.contains(op) ||
        op.isExact() ||
        !(getElementType(op).isBF16() || getElementType(op).isF32())) {
      continue;
    }
    // A norm centres before it scales. Anything less has nothing to gain.
    SmallVector<core::ElementwiseOp> chain = findAffineChain(op, fixed);
    auto *centre = llvm::find_if(
        chain, [](Operation *step) { return applies(step, Fn::Subtract); });
    if (std::any_of(centre, chain.end(), [](Operation *step) {
          return applies(step, Fn::Multiply);
        })) {
      foldChain(op, chain);
    }
  }
  eraseUnusedOps(program);
}

void mergeSiblingProducts(func::FuncOp program, const Target &target) {
  SmallVector<SmallVector<std::pair<ContractOp, Weight>, 0>> families;
  DenseMap<Operation *, int> epilogues;
  auto products =
      llvm::filter_to_vector(getOpsInOrder(program), llvm::IsaPred<ContractOp>);
  for (Operation *op : products) {
    ++epilogues[findEpilogueEnd(op)];
  }
  for (auto op : llvm::map_range(products, llvm::CastTo<ContractOp>)) {
    // Those that meet in one epilogue, as in a gated MLP, do better there.
    std::optional<Weight> weight =
        countElements(getShape(op).drop_back()) <= kTileSide &&
                getShape(op).back() % kTileSide == 0 &&
                epilogues[findEpilogueEnd(op)] == 1
            ? Weight::find(op, target)
            : std::nullopt;
    if (!weight) {
      continue;
    }
    auto *family = llvm::find_if(families, [&](const auto &known) {
      auto [other, its] = known[0];
      return other.getLhs() == op.getLhs() && known.size() < kMaxPieces &&
             other->getBlock() == op->getBlock() && mayFuse(other, op) &&
             computeAlike(other, op) && other.isExact() == op.isExact() &&
             getElementType(other) == getElementType(op) &&
             its.isTurned == weight->isTurned && its.format == weight->format;
    });
    (family == families.end() ? families.emplace_back() : *family)
        .push_back({op, *weight});
  }
  // A later family's lhs may be a slice of an earlier one's product by now.
  for (const auto &family : families) {
    if (family.size() > 1) {
      merge(family);
    }
  }
  eraseUnusedOps(program);
}

void checkWeightsOnce(func::FuncOp program, const Target &target) {
  // With no bias to join, the sum for a tile costs as much as checking this
  // many. A core has up to 16 rows of them for the weights that it would check.
  constexpr int64_t kChecksPerSum = 4;
  constexpr int64_t kMostRows = 16;
  DenseSet<Value> fixed = findFixedValues(program);
  for (Operation *each : getOpsInOrder(program)) {
    auto op = dyn_cast<ContractOp>(each);
    if (!op || op.isExact() || allowsFastMath(op) || op.getUncheckedRhs() ||
        op.readsBlockFloats() || !fixed.contains(op.getRhs()) ||
        fixed.contains(op)) {
      continue;
    }
    OpOperand *bias = findBias(op, fixed);
    int64_t rows = std::min(countTiles(getShape(op).end()[-2]), kMostRows);
    if (bias || countTiles(op.getDepth()) > kChecksPerSum * rows) {
      checkOnce(op, bias, target);
    }
  }
}

} // namespace mlir::tt
