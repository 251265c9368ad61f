#pragma once

#include "mlir/Pass/PassManager.h"

namespace mlir::tt {

/// The machine that all CPU code is compiled for.
inline constexpr StringLiteral kCpuTriple = "x86_64-unknown-linux-gnu";
inline constexpr StringLiteral kCpuFeatures = "+avx2,+fma,+f16c";

/// A function with this suffix is compiled for AVX-512, and may be called only
/// if the one of the second name, which the library's writer defines, gives
/// true.
inline constexpr StringLiteral kWideSuffix = ".wide";
inline constexpr StringLiteral kHasWideVectors = "tilewright.has_wide_vectors";

/// The C symbol of a hoisted function: `void symbol(void *const *data)`, where
/// `data` has the addresses of the inputs and then of the outputs.
std::string cpuSymbolName(StringRef functionName);

/// Takes `@cpu_module`, if there is one, from TTIR to the LLVM dialect.
void buildCpuModulePipeline(OpPassManager &topLevel);

/// Adds the dialects and the interfaces that the CPU path needs.
void registerCpuDialects(DialectRegistry &registry);

} // namespace mlir::tt
