#include "compiler/Transforms/Core/Reshaping.h"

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

/// The result's index for each index of the source, if the access only
/// reorders whole axes and regroups them.
std::optional<SmallVector<AffineExpr>> invert(const Access &access) {
  RankedTensorType source = getTensorType(access.pieces[0].source);
  MLIRContext *context = source.getContext();
  if (source.getRank() == 0 ||
      source.getNumElements() != ShapedType::getNumElements(access.shape)) {
    return std::nullopt;
  }
  AffineExpr position = access.getDomain().simplify(
      linearizeIndex(access.pieces[0].index, source.getShape()));
  std::optional<SmallVector<int64_t>> strides =
      getStrides(AffineMap::get(access.shape.size(), 0, position), 0);
  if (!strides) {
    return std::nullopt;
  }
  // The strides must be those of some order of the axes.
  for (int64_t next = 1; next < source.getNumElements();) {
    auto *axis = llvm::find(*strides, next);
    if (axis == strides->end()) {
      return std::nullopt;
    }
    next *= access.shape[axis - strides->begin()];
  }
  AffineExpr flat =
      linearizeIndex(getDims(context, source.getRank()), source.getShape());
  SmallVector<AffineExpr> index;
  for (auto [stride, size] : llvm::zip(*strides, access.shape)) {
    index.push_back(flat.floorDiv(std::max<int64_t>(stride, 1)) % size);
  }
  return index;
}

struct SinkPermutation final : OpRewritePattern<core::ElementwiseOp> {
  SinkPermutation(MLIRContext *context, const Target &target)
      : OpRewritePattern(context), target(target) {}

  LogicalResult matchAndRewrite(core::ElementwiseOp op,
                                PatternRewriter &rewriter) const override {
    SmallVector<Access> operands;
    for (Value operand : op->getOperands()) {
      ArrayRef<int64_t> shape = getTensorType(operand).getShape();
      if (auto remap = operand.getDefiningOp<core::RemapOp>();
          remap && mayFuse(remap, op)) {
        operands.push_back(Access::ofRemap(remap));
      } else if (getSplat(operand)) {
        operands.push_back(
            Access::of(operand, shape, getDims(getContext(), shape.size())));
      } else {
        return failure();
      }
    }
    return success(
        llvm::any_of(llvm::seq(op->getNumOperands()), [&](unsigned lead) {
          return succeeded(sink(op, operands, lead, rewriter));
        }));
  }

private:
  /// Restates `op` in the shape of one operand's source.
  LogicalResult sink(Operation *op, SmallVector<Access> operands, unsigned lead,
                     PatternRewriter &rewriter) const {
    Access permutation = operands[lead];
    if (!permutation.isPlain() || permutation.shape.size() < 2) {
      return failure();
    }
    ArrayRef<int64_t> shape =
        getTensorType(permutation.pieces[0].source).getShape();
    std::optional<SmallVector<AffineExpr>> inverse = invert(permutation);
    if (!inverse || countPages(shape) > countPages(permutation.shape) ||
        readsWholeTiles(permutation, target)) {
      return failure();
    }
    // Every operand must then be in place, or a broadcast, or a constant.
    for (Access &operand : operands) {
      operand = operand.at(shape, *inverse);
      Value source = operand.pieces[0].source;
      if (operand.pieces.size() > 1 || !operand.lookups.empty() ||
          (source &&
           2 * getTensorType(source).getNumElements() >
               ShapedType::getNumElements(shape) &&
           !operand.isIdentity())) {
        return failure();
      }
    }
    SmallVector<Value> inputs;
    for (auto [operand, access] : llvm::zip(op->getOperands(), operands)) {
      inputs.push_back(
          inherit(access.createRemap(rewriter, operand.getLoc(),
                                     getTensorType(operand).clone(shape)),
                  operand.getDefiningOp()));
    }
    RankedTensorType type = getTensorType(op->getResult(0));
    permutation.pieces[0].source =
        mlir::clone(rewriter, op, type.clone(shape), inputs)->getResult(0);
    Operation *original = op->getOperand(lead).getDefiningOp();
    rewriter.replaceOp(
        op, inherit(permutation.createRemap(rewriter, original->getLoc(), type),
                    original));
    return success();
  }

  const Target &target;
};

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
  patterns.add<SinkPermutation>(patterns.getContext(), target);
}

} // namespace mlir::tt
