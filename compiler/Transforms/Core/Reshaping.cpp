#include "compiler/Transforms/Core/Reshaping.h"

#include "compiler/Analysis/CostModel.h"
#include "compiler/Analysis/Destination.h"
#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TT/Programs.h"

namespace mlir::tt {
int64_t countPages(ArrayRef<int64_t> shape) {
  return ShapedType::getNumElements(getTileGrid(atLeast2D(shape)));
}

namespace {

/// An update can be done in place only in the tensor's own shape.
bool isUpdated(OpOperand &use) {
  return isPartialUpdate(use.getOwner()) &&
         cast<core::RemapOp>(use.getOwner()).getSources().back() == use.get();
}

void flatten(Value value, OpBuilder &builder) {
  constexpr int64_t kWorstWaste = 4;
  RankedTensorType type = getTensorType(value);
  ArrayRef<int64_t> shape = type.getShape();
  auto isSource = [](OpOperand &use) {
    auto remap = dyn_cast<core::RemapOp>(use.getOwner());
    return remap && use.getOperandNumber() < remap.getSources().size();
  };
  if (type.getEncoding() || shape.size() < 3 || getSplat(value) ||
      llvm::none_of(value.getUses(), isSource) ||
      llvm::any_of(value.getUses(), isUpdated)) {
    return;
  }
  // Fold the fewest trailing axes into columns that leave little padding.
  auto shapeFor = [&](size_t split) {
    return SmallVector<int64_t>{
        ShapedType::getNumElements(shape.take_front(split)),
        ShapedType::getNumElements(shape.drop_front(split))};
  };
  size_t split = shape.size() - 1;
  for (size_t other = split - 1; other > 0; --other) {
    if (2 * countPages(shapeFor(other)) <= countPages(shapeFor(split))) {
      split = other;
    }
  }
  if (countPages(shape) <= kWorstWaste * countPages(shapeFor(split))) {
    return;
  }

  RankedTensorType flatType = type.clone(shapeFor(split));
  Value flat;
  builder.setInsertionPointAfterValue(value);
  if (auto constant = value.getDefiningOp<core::ConstantOp>()) {
    flat = core::ConstantOp::create(
        builder, value.getLoc(),
        cast<DenseElementsAttr>(constant.getValue()).reshape(flatType));
  } else {
    flat = RepackOp::create(builder, value.getLoc(), flatType, value);
  }
  SmallVector<AffineExpr> dims = getDims(type.getContext(), shape.size());
  Access unflatten =
      Access::of(flat, shape,
                 {linearizeIndex(ArrayRef(dims).take_front(split), shape),
                  linearizeIndex(ArrayRef(dims).drop_front(split),
                                 shape.drop_front(split))});
  SetVector<Operation *> users;
  for (OpOperand &use : llvm::make_filter_range(value.getUses(), isSource)) {
    users.insert(use.getOwner());
  }
  for (Operation *user : users) {
    Access access = Access::ofRemap(user);
    for (size_t piece = 0; piece < access.pieces.size(); ++piece) {
      if (access.pieces[piece].source == value) {
        access = *access.inlineSource(piece, unflatten);
      }
    }
    builder.setInsertionPoint(user);
    Value result = user->getResult(0);
    result.replaceAllUsesWith(inherit(
        access.createRemap(builder, user->getLoc(), getTensorType(result)),
        user));
    user->erase();
  }
}

struct SinkPermutation final : OpRewritePattern<core::ElementwiseOp> {
  SinkPermutation(MLIRContext *context, const Target &target)
      : OpRewritePattern(context), target(target) {}

  LogicalResult matchAndRewrite(core::ElementwiseOp op,
                                PatternRewriter &rewriter) const override {
    constexpr int kMostDepth = 3;
    Leaves leaves;
    return success(findLeaves(op, kMostDepth, leaves) &&
                   llvm::any_of(op->getOperands(), [&](Value lead) {
                     return leaves.contains(lead) &&
                            succeeded(sink(op, leaves, lead, rewriter));
                   }));
  }

private:
  using Leaves = llvm::MapVector<Value, Access>;

  /// The remaps and constants from which `op` is computed, by elementwise ops
  /// that nothing else needs. Fails if there is anything else.
  bool findLeaves(Operation *op, int depth, Leaves &leaves) const {
    return llvm::all_of(op->getOperands(), [&](Value operand) {
      Operation *from = operand.getDefiningOp();
      if (isa_and_present<core::RemapOp>(from) && mayFuse(from, op)) {
        leaves[operand] = Access::ofRemap(from);
      } else if (getSplat(operand)) {
        leaves[operand] = Access::of(operand, getShape(operand),
                                     getDims(getContext(), getRank(operand)));
      }
      return leaves.contains(operand) ||
             (isa_and_present<core::ElementwiseOp>(from) && depth > 0 &&
              from->hasOneUse() && mayFuse(from, op) &&
              findLeaves(from, depth - 1, leaves));
    });
  }

  static Value restate(Value value, const Leaves &leaves,
                       ArrayRef<int64_t> shape, PatternRewriter &rewriter) {
    Operation *op = value.getDefiningOp();
    RankedTensorType type = getTensorType(value).clone(shape);
    if (const auto *leaf = leaves.find(value); leaf != leaves.end()) {
      return inherit(leaf->second.createRemap(rewriter, value.getLoc(), type),
                     op);
    }
    auto inputs = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return restate(operand, leaves, shape, rewriter);
    });
    return mlir::clone(rewriter, op, type, inputs)->getResult(0);
  }

  /// Restates `op` in the shape of one operand's source.
  LogicalResult sink(core::ElementwiseOp op, Leaves leaves, Value lead,
                     PatternRewriter &rewriter) const {
    Access permutation = leaves[lead];
    if (!permutation.isPlain() || permutation.shape.size() < 2) {
      return failure();
    }
    ArrayRef<int64_t> shape = getShape(permutation.pieces[0].source);
    if (countPages(shape) > countPages(permutation.shape)) {
      return failure();
    }
    std::optional<SmallVector<AffineExpr>> inverse = invert(permutation);
    if (!inverse || readsWholeTiles(permutation, target)) {
      return failure();
    }
    // Every leaf must then be in place, or whole tiles, or a broadcast, or a
    // constant.
    for (Access &leaf : llvm::make_second_range(leaves)) {
      leaf = leaf.at(shape, *inverse);
      Value source = leaf.pieces[0].source;
      bool isSmall = leaf.pieces.size() == 1 &&
                     (!source || 2 * countElements(getShape(source)) <=
                                     countElements(shape));
      if (!leaf.lookups.empty() || leaf.isTooIntricate() ||
          !(isSmall || leaf.isIdentity() ||
            (shape.size() >= 2 && readsWholeTiles(leaf, target)))) {
        return failure();
      }
    }
    permutation.pieces[0].source = restate(op, leaves, shape, rewriter);
    Operation *original = lead.getDefiningOp();
    rewriter.replaceOp(
        op, inherit(permutation.createRemap(rewriter, original->getLoc(),
                                            op.getType()),
                    original));
    return success();
  }

  const Target &target;
};

/// Restates a reduction of a slow remap with its terms along a first axis, as
/// where a channels-first model averages what was computed channels-last.
struct StackTerms final : OpRewritePattern<core::ReduceOp> {
  StackTerms(MLIRContext *context, const Target &target)
      : OpRewritePattern(context), target(target) {}

  LogicalResult matchAndRewrite(core::ReduceOp op,
                                PatternRewriter &rewriter) const override {
    auto remap = op.getInput().getDefiningOp<core::RemapOp>();
    ArrayRef<int64_t> shape = getShape(op.getInput());
    Axes kept = getOtherAxes(shape.size(), op.getAxes());
    if (!remap || !remap->hasOneUse() || !mayFuse(remap, op) ||
        kept.size() < 2 || op.getAxes().back() < kept.back()) {
      return failure();
    }
    Shape stacked = join(Shape{op.countTerms()}, pick(shape, kept));
    SmallVector<AffineExpr> dims = getDims(getContext(), stacked.size());
    SmallVector<AffineExpr> index(ArrayRef(dims).drop_front());
    for (auto [axis, position] : llvm::zip(
             op.getAxes(), splitIndex(dims[0], pick(shape, op.getAxes())))) {
      index.insert(index.begin() + axis, position);
    }
    Access old = Access::ofRemap(remap);
    Access terms = old.at(stacked, index);
    if (terms.isTooIntricate() ||
        !TileRead::plan(old, target, findExtent(old)).needsCache() ||
        4 * estimateMove(terms, target) > estimateMove(old, target)) {
      return failure();
    }
    Value input = inherit(terms.createRemap(rewriter, remap.getLoc(),
                                            remap.getType().clone(stacked)),
                          remap);
    GraphBuilder b(op);
    rewriter.replaceOp(op,
                       b.reshape(b.reduce(op.getFn(), input, 0), getShape(op)));
    return success();
  }

  const Target &target;
};

/// A concatenation reads from memory, so a negated part would be a dispatch of
/// its own, as in a rotary embedding. Signs that follow it are not.
LogicalResult negateAfterJoining(core::RemapOp op, PatternRewriter &rewriter) {
  constexpr int64_t kMostColumns = 4096;
  auto getNegated = [&](Value source) {
    core::ElementwiseOp negation =
        source ? getApplication(source, Fn::Neg) : nullptr;
    return negation && negation->hasOneUse() && mayFuse(negation, op)
               ? negation.getOperand(0)
               : Value();
  };
  if (op.getSources().size() < 2 || !op.getIndices().empty() ||
      !getElementType(op).isFloat() || getRank(op) == 0 ||
      getShape(op).back() > kMostColumns || isPartialUpdate(op) ||
      llvm::none_of(op.getSources(), getNegated)) {
    return failure();
  }
  Access access = Access::ofRemap(op);
  Shape index(access.shape.size(), 0);
  SmallVector<double> signs(access.shape.back(), 0);
  for (Access::Piece &piece : access.pieces) {
    for (Constraint constraint : piece.guard) {
      if (llvm::any_of(llvm::seq(index.size() - 1), [&](unsigned dim) {
            return constraint.expr.isFunctionOfDim(dim);
          })) {
        return failure();
      }
    }
    Value plain = getNegated(piece.source);
    for (auto [column, sign] : llvm::enumerate(signs)) {
      index.back() = static_cast<int64_t>(column);
      if (sign == 0 && llvm::all_of(piece.guard, [&](Constraint constraint) {
            int64_t value = AffineMap::get(index.size(), 0, constraint.expr)
                                .compose(index)[0];
            return constraint.isEquality ? value == 0 : value >= 0;
          })) {
        sign = plain ? -1 : 1;
      }
    }
    piece.source = plain ? plain : piece.source;
  }
  Value joined =
      inherit(access.createRemap(rewriter, op.getLoc(), op.getType()), op);
  Value negated = *llvm::find_if(op.getSources(), getNegated);
  GraphBuilder b(negated.getDefiningOp(), op);
  rewriter.replaceOp(
      op, b.apply(Fn::Multiply, joined,
                  b.constant(access.shape.back(), getElementType(op), signs)));
  return success();
}

} // namespace

Value inherit(Value value, Operation *from) {
  inheritAttributes(value.getDefiningOp(), from);
  return value;
}

void flattenPaddedInputs(func::FuncOp program) {
  SmallVector<Value> inputs;
  for (BlockArgument argument : program.getArguments()) {
    if (!program.getArgAttr(argument.getArgNumber(), kResidentAttr)) {
      inputs.push_back(argument);
    }
  }
  for (Operation *op : getOpsInOrder(program)) {
    if (auto constant = dyn_cast<core::ConstantOp>(op)) {
      inputs.push_back(constant);
    }
  }
  OpBuilder builder(program.getContext());
  for (Value input : inputs) {
    flatten(input, builder);
  }
}

void populateSinkPatterns(RewritePatternSet &patterns, const Target &target) {
  patterns.add<SinkPermutation, StackTerms>(patterns.getContext(), target);
  patterns.add(negateAfterJoining);
}

} // namespace mlir::tt
