// The state of a core's unpacker, matrix unit, DST and packer.
#pragma once

#include "runtime/devices/simulator/machine/CircularBuffer.h"
#include "runtime/devices/simulator/math/MatrixUnit.h"

#include <deque>

namespace tilewright::sim {

/// The part of DST that one acquire takes. The masks have a bit for each slot.
struct DstSection {
  Tile *slots = nullptr;
  uint32_t written = 0;
  /// Computed from a tile that nothing ever wrote.
  uint32_t blank = 0;
  uint32_t reduced = 0;
  /// Sums of products that have yet to go through finishProducts.
  uint32_t unfinished = 0;
};

/// A call for the pack thread. The hardware runs that beside the math thread,
/// so here its calls wait in a queue and never block the kernel.
struct PackCall {
  enum class Kind : uint8_t {
    Reserve,
    Push,
    Wait,
    Release,
    Pack,
    PackUntilized,
    FullInit,
    Format,
    Accumulate,
    Mask,
    UntilizeMode,
    Relu,
  };
  Kind kind;
  uint32_t cb = 0;
  uint32_t first = 0;
  uint32_t second = 0;
  uint32_t third = 0;
  Site site = nullptr;
};

struct Packer {
  std::deque<PackCall> queue;
  bool holdsDst = false;
  Site waitSite = nullptr;
  /// The CB whose format it was last given.
  const CircularBuffer *format = nullptr;
  bool accumulate = false;
  TwAxis mask = TwAxis::None;
  bool hasRelu = false;
  float reluLow = 0;
  float reluHigh = 0;
  uint32_t untilizeBlockCols = 0;
  uint32_t untilizeFullCols = 0;
};

/// What the last init set up.
struct MathMode {
  TwOp op = TwOp::None;
  TwAxis axis = TwAxis::None;
  uint32_t flags = 0;
  /// The init was for a CB that unpacks straight to DST.
  bool direct = false;
  uint32_t cols = 0;
  uint32_t rows = 0;
  uint32_t inner = 0;
};

struct ComputeEngine {
  static constexpr uint32_t kSlots = 16;
  /// Two sections, and room for an SFPU function to overrun before its check.
  static constexpr uint32_t kTiles = 4 * kSlots;

  TwSfpuState sfpu = {};
  const fb::TensixConfigT *config = nullptr;
  Arithmetic arithmetic = {};
  /// Matmuls leave out the hardware's rounding; docs/numerics.md says when.
  bool hasFastProducts = false;
  /// A bit for each CB that bypasses SrcA.
  uint32_t directCbs = 0;
  TwDst sfpuView = {};

  bool initialised = false;
  /// A full init may leave DST's width and addressing to the unpack thread.
  /// This is how far the math thread is from knowing that they are set.
  enum class DstSetUp : uint8_t { Pending, Synced, Known };
  DstSetUp dstSetUp = DstSetUp::Pending;
  Site fullInitSite = nullptr;
  std::deque<uint32_t> mailbox;
  MathMode mode;
  Site modeSite = nullptr;
  /// The CBs whose formats SrcA and SrcB were last given.
  std::array<const CircularBuffer *, 2> sourceFormats = {};
  bool integerMath = false;
  /// The right-hand tile of the last matmul, from which to guess the next.
  uint32_t lastRightTile = 0;
  const char *sfpuInit = nullptr;
  const char *sfpuCall = nullptr;
  TwKept kept = {};
  /// SFPU functions begun since one asked for `kept`, up to two.
  uint32_t callsSinceKept = 2;

  std::array<DstSection, 2> sections;
  uint32_t mathSection = 0;
  uint32_t packSection = 0;
  /// Sections committed and not yet released.
  uint32_t committed = 0;
  bool acquired = false;
  Site acquireSite = nullptr;

  Packer packer;

  uint32_t sectionCount() const { return config->dst_full_sync_en ? 1 : 2; }
  uint32_t capacity() const { return sfpuView.capacity; }
  bool isDirect(const CircularBuffer &cb) const {
    return directCbs >> cb.index & 1;
  }
};

} // namespace tilewright::sim
