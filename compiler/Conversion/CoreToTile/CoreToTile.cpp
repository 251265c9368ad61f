#include "compiler/Analysis/DeviceSupport.h"
#include "compiler/Conversion/CoreToTile/Steps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Passes.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CONVERTCORETOTILE
#include "compiler/Passes.h.inc"

namespace {

/// Whether a 16-bit DST would spoil a type or a sum.
bool prefersWideDst(const IndexSpace &space) {
  return space.factors ||
         llvm::any_of(space.nodes, [](const IndexSpace::Node &node) {
           return node.type != LaneType::BF16 ||
                  reduces(node.op, Fn::Add, Fn::Multiply);
         });
}

/// Fusion gives a region's ops one set of options, which remaps do not use.
void setOptions(tile::ProgramOp program, RegionOp region,
                const IndexSpace &space) {
  if (space.isMove()) {
    program.setFastMath(space.transposes);
    program.setNarrowDst(space.transposes);
    return;
  }
  Operation *op = &*llvm::find_if_not(
      *region.getBody(), llvm::IsaPred<core::RemapOp, core::ConstantOp>);
  bool hasIntegers = llvm::any_of(
      space.nodes, [](const auto &node) { return !isFloat(node.type); });
  program.setFastMath(allowsFastMath(op));
  program.setNarrowDst(
      allowsFastMath(op) && !hasIntegers && !space.attention &&
      !getChoice(op, kFp32DestAccAttrName).value_or(prefersWideDst(space)));
  program.setApproximate(getChoice(op, kMathApproxAttrName) == true);
  if (auto named = op->getAttrOfType<StringAttr>(kMathFidelityAttrName);
      named && named != "auto") {
    program.setFidelityAttr(named);
  }
}

/// The model's ops that a region is made of, each once.
ArrayAttr getSourceOps(RegionOp region) {
  MLIRContext *context = region.getContext();
  SetVector<Attribute> ops;
  for (Operation &op : region.getBody()->without_terminator()) {
    if (!isa<core::ConstantOp>(op)) {
      ops.insert(SourceOpAttr::get(context, getOrigin(&op),
                                   describeLocation(op.getLoc())));
    }
  }
  if (ops.empty()) {
    ops.insert(SourceOpAttr::get(context, "ttir.to_layout",
                                 describeLocation(region.getLoc())));
  }
  return ArrayAttr::get(context, ops.getArrayRef());
}

bool isInfiniteConstant(Operation *op) {
  auto constant = dyn_cast<core::ConstantOp>(op);
  auto number =
      constant ? dyn_cast_if_present<FloatAttr>(getSplat(constant)) : nullptr;
  return number && number.getValue().isInfinity();
}

/// Copies a region's body into a new function of `sources`.
void recordSource(RegionOp region, StringRef name, ModuleOp sources) {
  auto builder = OpBuilder::atBlockEnd(sources.getBody());
  auto function = func::FuncOp::create(
      builder, region.getLoc(), name,
      builder.getFunctionType(region.getBody()->getArgumentTypes(),
                              region.getYielded().getType()));
  IRMapping values;
  region.getBodyRegion().cloneInto(&function.getBody(), values);
  function.front().back().erase();
  builder.setInsertionPointToEnd(&function.front());
  func::ReturnOp::create(builder, region.getLoc(),
                         values.lookup(region.getYielded()));
}

LogicalResult convert(RegionOp region, StringRef name, ModuleOp sources,
                      const Target &target) {
  auto ops = llvm::to_vector(llvm::make_pointer_range(*region.getBody()));
  if (std::optional<std::string> reason = explainTooLarge(region)) {
    return emitError(region.getLoc())
           << "this cannot run on the device: " << *reason
           << "; hoist-ops or cpu-fallback=all would run it on the CPU";
  }
  std::optional<IndexSpace> space;
  if (llvm::all_of(ArrayRef(ops).drop_back(), [](Operation *op) {
        return isCore(op) && !isa<core::ToLayoutOp>(op) &&
               !explainUnsupported(op) && !needsHolders(op);
      })) {
    space = IndexSpace::find(
        region.getYielded(), [](Operation *) { return true; }, target);
  }
  if (!space) {
    return region.emitOpError("does not fit one dispatch");
  }
  OpBuilder builder(region);
  // Only a change of layout writes any layout but the compiler's own.
  Type type = isa<BlockArgument>(region.getYielded())
                  ? region.getType()
                  : region.getType().dropEncoding();
  auto program = tile::ProgramOp::create(builder, region.getLoc(), type,
                                         region.getInputs());
  setOptions(program, region, *space);
  program.setSourceOpsAttr(getSourceOps(region));
  program.setSourceFunction(name);
  program.setHasInfinity(llvm::any_of(ops, isInfiniteConstant));
  recordSource(region, name, sources);

  program.getBodyRegion().takeBody(region.getBodyRegion());
  if (space->attention) {
    buildAttentionNest(program, *space, target);
  } else {
    buildLoopNest(program, *space);
  }
  for (Operation *op : llvm::reverse(ops)) {
    op->erase();
  }
  tile::ProgramOp::ensureTerminator(program.getBodyRegion(), builder,
                                    program.getLoc());
  region->replaceAllUsesWith(program);
  region.erase();
  return success();
}

struct ConvertCoreToTile final
    : impl::ConvertCoreToTileBase<ConvertCoreToTile> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = Target::get(module);
    if (failed(target)) {
      return signalPassFailure();
    }
    OwningOpRef<ModuleOp> sources = ModuleOp::create(module.getLoc());
    for (auto function : module.getOps<func::FuncOp>()) {
      int count = 0;
      for (Operation *op : getOpsInOrder(function)) {
        if (auto region = dyn_cast<RegionOp>(op);
            region &&
            failed(convert(region,
                           (function.getName() + "." + Twine(count++)).str(),
                           *sources, *target))) {
          return signalPassFailure();
        }
      }
    }
    if (!sources->getBody()->empty()) {
      recordText(module, kDispatchTTIRAttrName, *sources);
    }
  }
};

} // namespace
} // namespace mlir::tt
