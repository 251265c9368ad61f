// The small passes that prepare a module, and the spellings of options.
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Transforms/Passes.h"
#include "compiler/Transforms/Programs.h"
#include "schema/Chips.h"

#include "llvm/Support/MemoryBuffer.h"

namespace mlir::tt {

#define GEN_PASS_DEF_LOADSYSTEMDESC
#define GEN_PASS_DEF_IMPLICITDEVICE
#define GEN_PASS_DEF_RECORDSOURCE
#include "compiler/Transforms/Passes.h.inc"

llvm::cl::ValuesClass getCpuFallbackValues() {
  return {clEnumValN(CpuFallback::Auto, "auto",
                     "Tagged ops, and what the device cannot do"),
          clEnumValN(CpuFallback::Off, "off", "Tagged ops only"),
          clEnumValN(CpuFallback::All, "all", "The whole graph")};
}

llvm::cl::ValuesClass getWeightDtypeValues() {
  return {clEnumValN(WeightDtype::Keep, "keep", "In their own type"),
          clEnumValN(WeightDtype::Tagged, "tagged",
                     "As block floats where ttcore.weight_dtype asks"),
          clEnumValN(WeightDtype::Bfp8, "bfp8", "As 8-bit block floats")};
}

llvm::cl::ValuesClass getChoiceValues() {
  return {clEnumValN(Choice::Auto, "auto", "Whichever keeps results accurate"),
          clEnumValN(Choice::True, "true", "Always"),
          clEnumValN(Choice::False, "false", "Never")};
}

llvm::cl::ValuesClass getFidelityValues() {
  return {clEnumValN(Fidelity::Auto, "auto", "Exact for bf16"),
          clEnumValN(Fidelity::LoFi, "lofi", "One phase"),
          clEnumValN(Fidelity::HiFi2, "hifi2", "Two phases"),
          clEnumValN(Fidelity::HiFi3, "hifi3", "Three phases"),
          clEnumValN(Fidelity::HiFi4, "hifi4", "Four phases")};
}

namespace {

struct LoadSystemDesc final : impl::LoadSystemDescBase<LoadSystemDesc> {
  using Base::Base;

  std::optional<tilewright::fb::ChipDescT> load(std::string &error) {
    auto named =
        tilewright::parseArch(arch.empty() ? "wormhole_b0" : arch.getValue());
    if (!named) {
      error = "unknown chip '" + arch + "'; choose wormhole_b0 or blackhole";
      return std::nullopt;
    }
    if (path.empty()) {
      return tilewright::builtinChip(*named);
    }
    std::optional<tilewright::fb::ChipDescT> chip;
    if (auto file = llvm::MemoryBuffer::getFile(path)) {
      StringRef bytes = (*file)->getBuffer();
      chip = tilewright::readSystemDesc(std::as_bytes(std::span(bytes)), error);
    } else {
      error = file.getError().message();
    }
    if (chip && !arch.empty() && chip->arch != *named) {
      error = "it describes another chip than " + arch;
      chip.reset();
    }
    error = "cannot use the system descriptor " + path + ": " + error;
    return chip;
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (path.empty() && arch.empty() && module->hasAttr(kSystemDescAttrName)) {
      return;
    }
    std::string error;
    std::optional<tilewright::fb::ChipDescT> chip = load(error);
    if (!chip) {
      emitError(UnknownLoc::get(&getContext()), error);
      return signalPassFailure();
    }
    module->setAttr(kSystemDescAttrName,
                    toSystemDescAttr(&getContext(), *chip));
  }
};

struct ImplicitDevice final : impl::ImplicitDeviceBase<ImplicitDevice> {
  using Base::Base;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto setGrid = [&](ArrayRef<int64_t> size) {
      GridAttr grid = GridAttr::getChecked(
          [&] {
            return emitError(UnknownLoc::get(&getContext()),
                             "override-device-shape is not ROWS,COLS: ");
          },
          &getContext(), size);
      if (grid) {
        module->setAttr(kDeviceAttrName, DeviceAttr::get(&getContext(), grid));
      }
      return success(grid != nullptr);
    };
    if (!shape.empty() && failed(setGrid(*shape))) {
      return signalPassFailure();
    }
    FailureOr<Target> target = Target::get(module);
    if (failed(target) || failed(setGrid({target->rows, target->cols}))) {
      signalPassFailure();
    }
  }
};

struct RecordSource final : impl::RecordSourceBase<RecordSource> {
  void runOnOperation() override {
    // IR that is partly lowered already has its record.
    if (!getOperation()->hasAttr(kTTIRAttrName)) {
      recordText(getOperation(), kTTIRAttrName, getOperation());
    }
  }
};

} // namespace
} // namespace mlir::tt
