// The first half of --ttir-allocate: layouts, transfers and the init section.
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Passes.h"
#include "compiler/Planning/TileProgram.h"
#include "compiler/Programs.h"
#include "compiler/Transforms/Addresses.h"
#include "compiler/Transforms/Fuse.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::tt {

#define GEN_PASS_DEF_ALLOCATE
#include "compiler/Passes.h.inc"

namespace {

/// Gives each tensor a layout and a buffer, and copies it to where it is read.
class Bufferizer {
public:
  Bufferizer(func::FuncOp program, const Target &target)
      : program(program), target(target), builder(program.getContext()) {}

  LogicalResult run() {
    auto ops = llvm::to_vector(llvm::make_pointer_range(program.front()));
    builder.setInsertionPointToStart(&program.front());
    endInit = ttmetal::EndInitOp::create(builder, program.getLoc());
    for (BlockArgument argument : program.getArguments()) {
      uploadTypes[argument] = getUploadType(argument);
      argument.setType(getTensorType(argument).dropEncoding());
    }
    reportWeights();
    for (Operation *op : ops) {
      if (auto region = dyn_cast<RegionOp>(op)) {
        if (failed(placeRegion(region))) {
          return failure();
        }
        continue;
      }
      builder.setInsertionPoint(op);
      for (OpOperand &operand : op->getOpOperands()) {
        operand.set(getOnHost(operand.get()));
      }
    }
    // These are now part of a transfer, or of the init section.
    for (Operation &op :
         llvm::make_early_inc_range(llvm::reverse(program.front()))) {
      if (isa<ttir::ConstantOp, arith::ConstantOp, RepackOp>(op) &&
          op.use_empty()) {
        op.erase();
      }
    }
    if (!endInit->getPrevNode()) {
      endInit.erase();
    }
    program.setType(builder.getFunctionType(
        program.front().getArgumentTypes(),
        program.front().getTerminator()->getOperandTypes()));
    return success();
  }

private:
  /// Whether a matmul is all that reads a tensor, as its rhs and unpadded in K.
  bool isOnlyAWeight(Value value) const {
    return llvm::all_of(value.getUses(), [&](OpOperand &use) {
      auto region = dyn_cast<RegionOp>(use.getOwner());
      auto plan = region ? TileProgram::build(region, target) : std::nullopt;
      if (!plan || !plan->matmul || plan->matmul->depth % kTileSide != 0) {
        return false;
      }
      BlockArgument inside =
          region.getBody()->getArgument(use.getOperandNumber());
      auto reads = [&](const TileRead &read) {
        return llvm::any_of(read.pieces, [&](const TileRead::Piece &piece) {
          return piece.place.tensor == inside;
        });
      };
      return plan->matmul->rhs.pieces.size() == 1 && reads(plan->matmul->rhs) &&
             !reads(plan->matmul->lhs) &&
             llvm::none_of(plan->nodes,
                           [&](const auto &node) { return reads(node.read); });
    });
  }

  RankedTensorType getUploadType(BlockArgument argument) const {
    RankedTensorType type = getTensorType(argument);
    if (isOnDevice(type) || !getStoredType(type.getElementType())) {
      return type;
    }
    bool compress = asksForBlockFloats(argument) && isOnlyAWeight(argument);
    return getTiledType(type, MemorySpace::DRAM,
                        compress ? std::optional(DataType::Bfp8B)
                                 : std::nullopt);
  }

  StringAttr getWeightTag(BlockArgument argument) const {
    return func::FuncOp(program).getArgAttrOfType<StringAttr>(
        argument.getArgNumber(), ttir::kWeightDtypeAttr);
  }

  /// Warns where the weights are not stored as `weight-dtype` led one to
  /// expect.
  void reportWeights() {
    auto compressed =
        llvm::filter_to_vector(program.getArguments(), [&](Value argument) {
          RankedTensorType type = uploadTypes.lookup(argument);
          return isOnDevice(type) && isBlockFloat(DeviceLayout(type).format);
        });
    if (compressed.empty() &&
        llvm::any_of(program.getArguments(), asksForBlockFloats)) {
      emitWarning(program.getLoc())
          << "weight-dtype changes nothing in @" << program.getName()
          << ": it applies to weights that only a matmul reads, as its right "
             "operand with K a multiple of 32";
    }
    if (auto count = llvm::count_if(compressed, [&](BlockArgument argument) {
          StringAttr tag = getWeightTag(argument);
          return tag && tag == "bfp_bf4";
        })) {
      emitWarning(program.getLoc())
          << "4-bit block floats are not supported, so " << count
          << " weight(s) tagged bfp_bf4 are stored as bfp_bf8";
    }
  }

  /// Whether a value depends on parameters and constants alone.
  bool isFixed(Value value) const {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      return isParameter(argument);
    }
    if (auto repack = value.getDefiningOp<RepackOp>()) {
      return llvm::all_of(repack->getOperands(),
                          [&](Value input) { return isFixed(input); });
    }
    return isa<ttir::ConstantOp, arith::ConstantOp>(value.getDefiningOp()) ||
           fixed.contains(value);
  }

  /// Repeats here the host's work on a value that is fixed.
  Value repeatOnHost(Value value) {
    Operation *op = value.getDefiningOp();
    if (!isa_and_present<RepackOp, arith::ConstantOp>(op)) {
      return value;
    }
    auto inputs = llvm::map_to_vector(
        op->getOperands(), [&](Value input) { return repeatOnHost(input); });
    return mlir::clone(builder, op, op->getResultTypes(), inputs)->getResult(0);
  }

  /// Addresses and sizes are assigned once all lifetimes are known.
  Value createBuffer(Location loc, RankedTensorType type) {
    return ttmetal::AllocOp::create(builder, loc, type, /*address=*/0,
                                    /*size=*/1, DeviceLayout(type).space);
  }

  Value getOnDevice(Value value) {
    if (isOnDevice(value.getType())) {
      return value;
    }
    Value &copy = copies[value];
    if (copy) {
      return copy;
    }
    RankedTensorType type = uploadTypes.lookup(value);
    type = type ? type : getTiledType(getTensorType(value));
    bool once = isFixed(value) && DeviceLayout(type).space == MemorySpace::DRAM;
    OpBuilder::InsertionGuard guard(builder);
    if (once) {
      builder.setInsertionPoint(endInit);
      value = repeatOnHost(value);
    }
    auto constant = value.getDefiningOp<ttir::ConstantOp>();
    copy = ttmetal::HostWriteOp::create(
        builder, value.getLoc(), type, constant ? nullptr : value,
        createBuffer(value.getLoc(), type),
        constant ? constant.getValue() : nullptr);
    if (once) {
      fixed.insert(copy);
    }
    return copy;
  }

  Value getOnHost(Value value) {
    if (auto constant = value.getDefiningOp<ttir::ConstantOp>()) {
      return arith::ConstantOp::create(builder, value.getLoc(),
                                       cast<TypedAttr>(constant.getValue()));
    }
    if (!isOnDevice(value.getType())) {
      return value;
    }
    Value &copy = copies[value];
    if (!copy) {
      copy = ttmetal::HostReadOp::create(builder, value.getLoc(),
                                         getTensorType(value).dropEncoding(),
                                         value, Value());
    }
    return copy;
  }

  /// Kernels that compute take tensors in the compiler's own layout.
  Value getTiled(Value value) {
    RankedTensorType type = getTensorType(value);
    if (hasTiledLayout(type)) {
      return value;
    }
    RankedTensorType tiled = getTiledType(type);
    auto move = RegionOp::create(builder, value.getLoc(), tiled, value,
                                 createBuffer(value.getLoc(), tiled));
    OpBuilder::InsertionGuard guard(builder);
    Block *body = builder.createBlock(&move.getBodyRegion(), {},
                                      type.dropEncoding(), value.getLoc());
    YieldOp::create(builder, value.getLoc(), body->getArgument(0));
    return move;
  }

  LogicalResult checkLayout(RegionOp region, Value value) const {
    if (isOnDevice(value.getType()) && !isa<BlockArgument>(value) &&
        isBlockFloat(DeviceLayout(getTensorType(value)).format) &&
        (value == region || !isOnlyAWeight(value))) {
      return emitError(region.getLoc())
             << "only a matmul's weights can be block floats, not "
             << value.getType();
    }
    return success();
  }

  LogicalResult placeRegion(RegionOp region) {
    builder.setInsertionPoint(region);
    bool changesLayout = isa<BlockArgument>(region.getYielded());
    if (changesLayout && !isOnDevice(region.getType())) {
      region.replaceAllUsesWith(getOnHost(region.getInputs()[0]));
      region.erase();
      return success();
    }
    for (OpOperand &input : region.getInputsMutable()) {
      Value placed = getOnDevice(input.get());
      input.set(changesLayout ? placed : getTiled(placed));
    }
    if (!changesLayout) {
      region.getResult().setType(getTiledType(region.getType()));
    }
    for (Value value : llvm::concat<Value>(llvm::to_vector(region.getInputs()),
                                           SmallVector<Value>{region})) {
      if (failed(checkLayout(region, value))) {
        return failure();
      }
    }
    bool once =
        !changesLayout && llvm::all_of(region.getInputs(), [&](Value input) {
          return fixed.contains(input);
        });
    if (once) {
      region->moveBefore(endInit);
      builder.setInsertionPoint(region);
    }
    Value result = region;
    if (Value source = changesLayout ? nullptr : getViewed(region)) {
      result = ttmetal::ViewOp::create(builder, region.getLoc(),
                                       region.getType(), source);
      region.replaceAllUsesWith(result);
      region.erase();
    } else {
      region.getOutputMutable().assign(
          createBuffer(region.getLoc(), region.getType()));
    }
    if (once) {
      fixed.insert(result);
    }
    return success();
  }

  /// The input that a region would copy page for page, if that is all it does.
  Value getViewed(RegionOp region) const {
    // Planning is slow, and no op that computes is a copy.
    if (!llvm::all_of(
            region.getBody()->without_terminator(),
            llvm::IsaPred<ttir::RemapOp, ttir::TypecastOp, ttir::ConstantOp>)) {
      return nullptr;
    }
    std::optional<TileProgram> plan = TileProgram::build(region, target);
    if (!plan || !plan->isMove() || !isView(plan->nodes[0].access, target)) {
      return nullptr;
    }
    auto inside = cast<BlockArgument>(plan->nodes[0].access.pieces[0].source);
    Value source = region.getInputs()[inside.getArgNumber()];
    return getLayout(inside).space == MemorySpace::DRAM ? source : nullptr;
  }

  func::FuncOp program;
  const Target &target;
  OpBuilder builder;
  ttmetal::EndInitOp endInit;
  DenseMap<Value, RankedTensorType> uploadTypes;
  /// A host value's copy on the device, and a device value's on the host.
  DenseMap<Value, Value> copies;
  /// The device values that the init section makes.
  DenseSet<Value> fixed;
};

struct Allocate final : impl::AllocateBase<Allocate> {
  using Base::Base;

  void runOnOperation() override {
    FailureOr<Target> target = Target::get(getOperation());
    auto allocate = [&](func::FuncOp program) {
      // Hand-written TTMetal brings its own buffers.
      return success(!program.getOps<ttmetal::AllocOp>().empty() ||
                     (succeeded(formRegions(program, /*fuse=*/false)) &&
                      succeeded(Bufferizer(program, *target).run()) &&
                      succeeded(assignAddresses(program, *target))));
    };
    if (failed(target) || failed(forEachProgram(getOperation(), allocate))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
