#include "compiler/Conversion/TTIRToTTMetal/DispatchBuilder.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Passes.h"
#include "compiler/Programs.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

#include <set>

namespace mlir::tt {

#define GEN_PASS_DEF_CONVERTTTIRTOTTMETAL
#include "compiler/Passes.h.inc"

namespace {

/// Fusion gives a region's ops one configuration, which remaps do not use.
ComputeSettings getSettings(RegionOp region, const TileProgram &program) {
  auto found = llvm::find_if_not(*region.getBody(), [](Operation &op) {
    return isa<ttir::RemapOp, ttir::ConstantOp>(op);
  });
  Operation *op = &*found;
  bool careful = !program.isMove() && !allowsFastMath(op);
  // Integers do not survive a 16-bit DST, and transposes do not need more.
  bool wide = careful ||
              (!program.isMove() && (program.hasIntegers() ||
                                     getChoice(op, kFp32DestAccAttrName)
                                         .value_or(program.prefersWideDst())));
  // With a 32-bit DST, the fourth phase of a matmul leaves sums that trip an
  // erratum of Wormhole's, which makes about one result in a million far off.
  // That phase adds less than the matrix unit's rounding loses.
  auto named = op->getAttrOfType<StringAttr>(kMathFidelityAttrName);
  auto fidelity =
      ttkernel::symbolizeMathFidelity(named ? named.strref() : "")
          .value_or(program.matmul && wide ? ttkernel::MathFidelity::HiFi3
                                           : ttkernel::MathFidelity::HiFi4);
  return {fidelity, wide, getChoice(op, kMathApproxAttrName) == true, careful};
}

/// The model's ops that a region is made of, each once.
ArrayAttr getSourceOps(RegionOp region) {
  MLIRContext *context = region.getContext();
  SetVector<Attribute> ops;
  for (Operation &op : region.getBody()->without_terminator()) {
    if (!isa<ttir::ConstantOp>(op)) {
      ops.insert(SourceOpAttr::get(context, ttir::getOrigin(&op),
                                   describeLocation(op.getLoc())));
    }
  }
  if (ops.empty()) {
    ops.insert(SourceOpAttr::get(context, ttir::ToLayoutOp::getOperationName(),
                                 describeLocation(region.getLoc())));
  }
  return ArrayAttr::get(context, ops.getArrayRef());
}

/// Moves a region's body into a new function of `sources`.
void outlineSource(RegionOp region, StringRef name, ModuleOp sources) {
  auto builder = OpBuilder::atBlockEnd(sources.getBody());
  Value result = region.getYielded();
  auto function = func::FuncOp::create(
      builder, region.getLoc(), name,
      builder.getFunctionType(region.getBody()->getArgumentTypes(),
                              result.getType()));
  function.getBody().takeBody(region.getBodyRegion());
  function.front().back().erase();
  builder.setInsertionPointToEnd(&function.front());
  func::ReturnOp::create(builder, region.getLoc(), result);
}

struct ConvertTTIRToTTMetal final
    : impl::ConvertTTIRToTTMetalBase<ConvertTTIRToTTMetal> {
  using Base::Base;

  FailureOr<ttmetal::DispatchOp> convert(RegionOp region, const Target &target,
                                         int64_t l1End) const {
    if (!region.getOutput()) {
      return region.emitOpError("has no buffer; run --ttir-allocate first");
    }
    std::optional<TileProgram> program = TileProgram::build(region, target);
    if (!program) {
      return region.emitOpError("does not fit one dispatch");
    }
    DispatchBuilder dispatch(region, target, getSettings(region, *program),
                             l1End);
    if (program->matmul) {
      if (failed(generateMatmul(dispatch, *program))) {
        return failure();
      }
    } else if (program->isMove()) {
      generateMove(dispatch, *program);
    } else {
      generateRows(dispatch, *program);
    }
    OpBuilder builder(region);
    return dispatch.finish(builder);
  }

  LogicalResult convert(func::FuncOp program, const Target &target,
                        ModuleOp sources) const {
    // Circular buffers must stay below the lowest tensor in L1.
    std::set<int64_t> inL1 = {target.chip.getL1Size()};
    int count = 0;
    for (Operation &op : llvm::make_early_inc_range(program.front())) {
      if (ttir::isTTIR(&op)) {
        return op.emitOpError("has no buffer; run --ttir-allocate first");
      }
      auto dealloc = dyn_cast<ttmetal::DeallocOp>(op);
      auto buffer = dealloc ? ttmetal::findBuffer(dealloc.getInput())
                            : dyn_cast<ttmetal::AllocOp>(op);
      if (buffer && buffer.getMemorySpace() == MemorySpace::L1) {
        auto address = static_cast<int64_t>(buffer.getAddress());
        dealloc ? void(inL1.erase(address)) : void(inL1.insert(address));
      }
      auto region = dyn_cast<RegionOp>(op);
      if (!region) {
        continue;
      }
      FailureOr<ttmetal::DispatchOp> dispatch =
          convert(region, target, *inL1.begin());
      if (failed(dispatch)) {
        return failure();
      }
      std::string name = (program.getName() + "." + Twine(count++)).str();
      dispatch->setSourceOpsAttr(getSourceOps(region));
      dispatch->setSourceFunction(name);
      outlineSource(region, name, sources);
      region->replaceAllUsesWith(*dispatch);
      region.erase();
    }
    return success();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    FailureOr<Target> target = Target::get(module);
    OwningOpRef<ModuleOp> sources = ModuleOp::create(module.getLoc());
    if (failed(target) ||
        failed(forEachProgram(module, [&](func::FuncOp program) {
          return convert(program, *target, *sources);
        }))) {
      return signalPassFailure();
    }
    if (!sources->getBody()->empty()) {
      recordText(module, kDispatchTTIRAttrName, *sources);
    }
  }
};

} // namespace
} // namespace mlir::tt
