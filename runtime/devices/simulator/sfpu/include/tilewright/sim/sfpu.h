// The runtime's entry points for SFPU work.
#pragma once

#include "tilewright/sim/dst.h"

/// Calls `body` with the hardware's float mode and a fresh state.
TW_SIM_API void twSfpuRun(const TwDst *dst, void (*body)(void *), void *data);

/// Runs the precompiled copy of a function of tilewright/sfpu.h.
TW_SIM_API void twSfpuLibrary(const TwDst *dst, int op, int type, int variant,
                              uint32_t rows, uint32_t a, uint32_t b, uint32_t c,
                              uint32_t d);

TW_SIM_API uint32_t twSfpuLibraryCycles(const TwDst *dst, int op, int type,
                                        int variant, uint32_t rows, uint32_t b,
                                        uint32_t c);

/// The same for `tw::chain_tile`, whose steps are the numbers of functions.
TW_SIM_API void twSfpuChain(const TwDst *dst, const int *steps, uint32_t count,
                            uint32_t rows, uint32_t to, uint32_t slot,
                            const uint32_t *others);
TW_SIM_API uint32_t twSfpuChainCycles(const TwDst *dst, const int *steps,
                                      uint32_t count, uint32_t rows);

/// Runs the model of a function of tilewright/sim/vendor_sfpu.h.
TW_SIM_API void twSfpuVendor(const TwDst *dst, int function, uint32_t slot,
                             uint32_t argument);
