// The values of the options that passes and pipelines share.
#pragma once

#include "llvm/Support/CommandLine.h"

namespace mlir::tt {

enum class CpuFallback : uint8_t { Auto, Off, All };
enum class WeightDtype : uint8_t { Keep, Tagged, Bfp8, Bfp4 };
enum class Choice : uint8_t { Auto, True, False };
enum class ReferenceKind : uint8_t { Bounds, Exact, Perturbed };
/// The four levels are in the order of the dialects' enums.
enum class Fidelity : uint8_t { LoFi, HiFi2, HiFi3, HiFi4, Auto };

/// The spellings of each.
llvm::cl::ValuesClass getCpuFallbackValues();
llvm::cl::ValuesClass getWeightDtypeValues();
llvm::cl::ValuesClass getChoiceValues();
llvm::cl::ValuesClass getFidelityValues();
llvm::cl::ValuesClass getReferenceKindValues();

} // namespace mlir::tt
