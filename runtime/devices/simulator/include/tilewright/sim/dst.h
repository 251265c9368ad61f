// How SFPU functions reach the destination register. Kernels and the runtime
// both include this, and each call applies to the kernel thread that is
// running.
#pragma once

#include <stdint.h>

// Merged calls would lose the line that a diagnostic names.
#define TW_SIM_API extern "C" [[gnu::visibility("default"), clang::nomerge]]

/// The section of DST that the math thread holds.
struct TwDst {
  /// 16 slots of 1024 words, each a row-major 32x32 tile, aligned to 64 bytes.
  /// A 16-bit DST keeps floats in the high half of a word, and the low half
  /// must stay zero. UInt16 values are in the low half.
  uint32_t *words;
  /// How many slots the kernel may use.
  uint32_t capacity;
  bool is32Bit;
  bool approximate;
};

/// What sfpi code works on while it runs.
struct TwSfpuState {
  /// All ones in each lane that the enclosing v_if blocks leave enabled.
  alignas(128) uint32_t enabled[32];
  uint32_t *words;
  /// The vector that `dst_reg[0]` names.
  uint32_t cursor;
  bool is32Bit;
  bool approximate;
  /// Whether integers were loaded or stored, which takes a 32-bit DST.
  bool usedIntegers;
  /// Slots read before they were written, and slots written.
  uint64_t reads;
  uint64_t writes;
};

/// The state of the kernel's core. The optimiser reuses the answer across a
/// wait, after which another host thread may be running the kernel.
extern "C" [[gnu::visibility("default"), gnu::const]] TwSfpuState *
twSfpuState() noexcept;

/// Records that the init function called `init` has set up the SFPU, replacing
/// the one before. Strings passed here and below must outlive the kernel.
TW_SIM_API void twSfpuInit(const char *init);

/// Starts the SFPU function called `call`. Fails unless DST is acquired and the
/// last init was `init`; null accepts any, provided that there was one.
TW_SIM_API const TwDst *twSfpuBegin(const char *call, const char *init);

/// Declares the slots that the function reads and writes, as masks with bit n
/// for slot n, and its modelled cost. Call it once for each twSfpuBegin: before
/// the work where the slots are known, or else after. Fails on a slot past the
/// capacity, and on a read of one that nothing has written.
TW_SIM_API void twSfpuAccess(uint64_t reads, uint64_t writes, uint32_t cycles);

/// The SFPU's registers that some functions keep from one call to the next.
struct TwKept {
  float lanes[3][32];
};

/// Call it after twSfpuBegin, if at all. An SFPU function that does not ask for
/// them leaves them NaN.
TW_SIM_API TwKept *twSfpuKept();

/// Like twSfpuAccess, and then calls `body`, whose instructions are not priced.
/// A slot that nothing has written is zero by then. The packer's reduce mask
/// may be on for the result of a reduction.
TW_SIM_API void twSfpuWork(uint64_t reads, uint64_t writes, uint32_t cycles,
                           bool isReduction, void (*body)(void *), void *data);

/// The mask of one slot, whatever the index.
inline uint64_t twSlot(uint32_t index) {
  return uint64_t{1} << (index < 63 ? index : 63);
}

/// Shows a warning, once for each text and device.
TW_SIM_API void twWarnOnce(const char *text);

/// Stops the launch with an error that names the core, the thread and the line.
TW_SIM_API [[noreturn]] void twFail(const char *text);
