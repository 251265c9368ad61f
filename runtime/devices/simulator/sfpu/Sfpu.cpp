// The SFPU's entry points: picks the code for this CPU and sets the float mode.

#include "tilewright/sim/sfpu.h"
#include "runtime/devices/simulator/sfpu/Precompiled.h"
#include "schema/SfpuCosts.h"

#include <hwy/targets.h>

#include <algorithm>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace tilewright::sim {
namespace {

struct Finders {
  TileFunction (*elementwise)(tw::detail::Function);
  TileFunction (*crossLane)(tw::detail::Function);
  TileFunction (*vendor)(int);
};

template <SimdTarget Target>
constexpr Finders kFinders{findLibraryFunction<Target, false>,
                           findLibraryFunction<Target, true>,
                           findVendorModel<Target>};

const Finders &finders() {
#ifdef TW_WIDE_SFPU
  static const int64_t targets = hwy::SupportedTargets();
  if (targets & HWY_AVX3) {
    return kFinders<SimdTarget::Avx512>;
  }
  if (targets & HWY_AVX2) {
    return kFinders<SimdTarget::Avx2>;
  }
#endif
  return kFinders<SimdTarget::Baseline>;
}

/// Makes the host treat denormal operands and results as zero.
class FlushDenormals {
public:
  FlushDenormals() : saved(mode()) { setMode(saved | kFlush); }
  ~FlushDenormals() { setMode(saved); }

private:
#if defined(__x86_64__)
  static constexpr uint64_t kFlush = 0x8040;
  static uint64_t mode() { return _mm_getcsr(); }
  static void setMode(uint64_t bits) { _mm_setcsr(bits); }
#elif defined(__aarch64__)
  static constexpr uint64_t kFlush = 1 << 24;
  static uint64_t mode() { return __builtin_arm_rsr64("fpcr"); }
  static void setMode(uint64_t bits) { __builtin_arm_wsr64("fpcr", bits); }
#else
#error "the simulator needs an x86-64 or AArch64 host"
#endif
  uint64_t saved;
};

template <class Function, class... Arguments>
void runOn(const TwDst &dst, Function function, Arguments... arguments) {
  TwSfpuState &state = *twSfpuState();
  state = {};
  std::ranges::fill(state.enabled, ~0u);
  state.words = dst.words;
  state.is32Bit = dst.is32Bit;
  state.approximate = dst.approximate;
  FlushDenormals flush;
  function(arguments...);
}

} // namespace
} // namespace tilewright::sim

using namespace tilewright::sim;

void twSfpuRun(const TwDst *dst, void (*body)(void *), void *data) {
  runOn(*dst, body, data);
}

void twSfpuLibrary(const TwDst *dst, int op, int type, int variant,
                   uint32_t rows, uint32_t a, uint32_t b, uint32_t c,
                   uint32_t d) {
  using tw::detail::Op;
  tw::detail::Function asked{Op(op), tw::Type(type), variant};
  auto find = Op(op) >= Op::mask ? finders().crossLane : finders().elementwise;
  runOn(*dst, find(asked.canonical(dst->is32Bit)), a, b, c, d, rows);
}

uint32_t twSfpuLibraryCycles(const TwDst *dst, int op, int type, int variant,
                             uint32_t rows, uint32_t b, uint32_t c) {
  using namespace tilewright::perf;
  return Op(op) == Op::matmul ? getSfpuMatmulCycles(b, c)
                              : getSfpuCycles({Op(op), tw::Type(type), variant},
                                              rows, dst->is32Bit);
}

void twSfpuChain(const TwDst *dst, const int *steps, uint32_t count,
                 uint32_t rows, uint32_t to, uint32_t slot,
                 const uint32_t *others) {
  using tw::detail::Function;
  auto run = [&](Function step, uint32_t a, uint32_t b) {
    twSfpuState()->cursor = 0;
    finders().elementwise(step.canonical(dst->is32Bit))(a, b, 0, 0, rows);
  };
  runOn(*dst, [&] {
    for (int number : std::span(steps, count)) {
      Function step = Function::numbered(number);
      run(step, slot, *others);
      others += countOthers(step.op);
    }
    if (to != slot) {
      run({tw::detail::Op::move, tw::F32, 0}, to, slot);
    }
  });
}

uint32_t twSfpuChainCycles(const TwDst *dst, const int *steps, uint32_t count,
                           uint32_t rows) {
  return tilewright::perf::getSfpuChainCycles({steps, count}, rows,
                                              dst->is32Bit);
}

void twSfpuVendor(const TwDst *dst, int function, uint32_t slot,
                  uint32_t argument) {
  runOn(*dst, finders().vendor(function), slot, argument, 0, 0, 32);
}
