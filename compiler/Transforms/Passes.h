// The passes of the Metal path, from core TTIR on.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::tt {

enum class CpuFallback : uint8_t { Auto, Off, All };
enum class WeightDtype : uint8_t { Keep, Tagged, Bfp8 };
enum class Choice : uint8_t { Auto, True, False };
/// The four levels are in the order of ttkernel::MathFidelity.
enum class Fidelity : uint8_t { LoFi, HiFi2, HiFi3, HiFi4, Auto };

/// The spellings of each, for passes and pipelines alike.
llvm::cl::ValuesClass getCpuFallbackValues();
llvm::cl::ValuesClass getWeightDtypeValues();
llvm::cl::ValuesClass getChoiceValues();
llvm::cl::ValuesClass getFidelityValues();

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "compiler/Transforms/Passes.h.inc"

} // namespace mlir::tt
