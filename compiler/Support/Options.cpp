#include "compiler/Support/Options.h"

namespace mlir::tt {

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
          clEnumValN(WeightDtype::Bfp8, "bfp8",
                     "As 8-bit block floats, if parameters or tagged"),
          clEnumValN(WeightDtype::Bfp4, "bfp4", "The same, with 4 bits")};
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

llvm::cl::ValuesClass getReferenceKindValues() {
  return {clEnumValN(ReferenceKind::Bounds, "bounds",
                     "With a bound on the device's error in each result"),
          clEnumValN(ReferenceKind::Exact, "exact",
                     "With no rounding to the declared types"),
          clEnumValN(ReferenceKind::Perturbed, "perturbed",
                     "With errors like the device's, from a seed")};
}

} // namespace mlir::tt
