// LLVM is quickest on small functions, and vectorises loops whose pointers
// cannot alias.

#include "compiler/Conversion/LinalgToLLVM/Steps.h"
#include "compiler/Transforms/Outlining.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tt::cpu {

static bool isPlainBuffer(Value value) {
  auto type = dyn_cast<MemRefType>(value.getType());
  return type && type.hasStaticShape() && type.getLayout().isIdentity();
}

/// Whether a buffer that the op writes may also reach it under another name.
static bool mayAlias(ArrayRef<Value> buffers) {
  DenseSet<Value> roots;
  return !llvm::all_of(buffers, [&](Value buffer) {
    while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>()) {
      buffer = view.getViewSource();
    }
    return roots.insert(buffer).second;
  });
}

namespace {
class Outliner {
public:
  explicit Outliner(SymbolTable &symbols) : symbols(symbols) {}

  /// Leaves alone an op that uses anything but constants and plain buffers.
  void outline(Operation *op) {
    SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    SmallVector<Value> buffers = llvm::filter_to_vector(used, isPlainBuffer);
    used.remove_if(isPlainBuffer);
    if (!op->use_empty() || !llvm::all_of(used, [](Value value) {
          return matchPattern(value, m_Constant());
        })) {
      return;
    }
    OpBuilder builder(op);
    func::CallOp::create(builder, op->getLoc(),
                         share(wrap(op, buffers, used.getArrayRef())), buffers);
    op->erase();
  }

private:
  static OwningOpRef<func::FuncOp> wrap(Operation *op, ArrayRef<Value> buffers,
                                        ArrayRef<Value> constants) {
    OpBuilder builder(op->getContext());
    auto kernel =
        func::FuncOp::create(op->getLoc(), "kernel",
                             builder.getFunctionType(ValueRange(buffers), {}));
    kernel.setPrivate();
    if (!mayAlias(buffers)) {
      for (unsigned i : llvm::seq(buffers.size())) {
        kernel.setArgAttr(i, "llvm.noalias", builder.getUnitAttr());
      }
    }
    builder.setInsertionPointToStart(kernel.addEntryBlock());
    IRMapping values;
    values.map(buffers, kernel.getArguments());
    for (Value constant : constants) {
      builder.clone(*constant.getDefiningOp(), values);
    }
    builder.clone(*op, values);
    func::ReturnOp::create(builder, op->getLoc());
    return kernel;
  }

  func::FuncOp share(OwningOpRef<func::FuncOp> kernel) {
    func::FuncOp shared = kernels.insert(*kernel);
    if (shared == *kernel) {
      shared.setName("kernel_" + std::to_string(count++));
      symbols.insert(kernel.release());
    }
    return shared;
  }

  SymbolTable &symbols;
  FunctionSet kernels;
  unsigned count = 0;
};
} // namespace

/// The outer loop, if any, along which a large input is contiguous although the
/// innermost loop strides through it.
static std::optional<unsigned> findTransposedLoop(linalg::LinalgOp op) {
  constexpr int64_t kCachedElements = 1 << 14;
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (map.getNumResults() < 2 || op.hasDynamicShape() ||
        ShapedType::getNumElements(op.getShape(input)) < kCachedElements) {
      continue;
    }
    unsigned innermost = op.getNumLoops() - 1;
    auto contiguous = dyn_cast<AffineDimExpr>(map.getResults().back());
    if (contiguous && contiguous.getPosition() != innermost &&
        map.isFunctionOfDim(innermost)) {
      return contiguous.getPosition();
    }
  }
  return std::nullopt;
}

static LogicalResult lowerToLoops(linalg::LinalgOp op) {
  constexpr int64_t kTile = 32;
  IRRewriter rewriter(op);
  Value tileSize = arith::ConstantIndexOp::create(rewriter, op.getLoc(), kTile);
  FailureOr<linalg::LinalgLoops> loops = linalg::linalgOpToLoops(rewriter, op);
  if (failed(loops)) {
    return op->emitOpError("cannot be lowered to loops");
  }
  if (std::optional<unsigned> transposed = findTransposedLoop(op)) {
    auto inner = cast<scf::ForOp>(loops->back());
    tile({cast<scf::ForOp>((*loops)[*transposed]), inner}, {tileSize, tileSize},
         inner);
  }
  op->erase();
  return success();
}

LogicalResult buildKernels(ModuleOp module) {
  SymbolTable symbols(module);
  Outliner outliner(symbols);
  for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
    for (Operation &op : llvm::make_early_inc_range(function.getOps())) {
      if (isa<linalg::LinalgOp, scf::ForOp>(op)) {
        outliner.outline(&op);
      }
    }
  }
  SmallVector<linalg::LinalgOp> ops;
  module.walk([&](linalg::LinalgOp op) { ops.push_back(op); });
  for (linalg::LinalgOp op : ops) {
    if (isPackableMatmul(op) &&
        llvm::all_of(op->getOperands(), isPlainBuffer)) {
      lowerPackedMatmul(op, symbols);
    } else if (failed(lowerToLoops(op))) {
      return failure();
    }
  }
  return success();
}

} // namespace mlir::tt::cpu
