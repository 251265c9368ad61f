// The steps that the compute engine's calls share.
#pragma once

#include "runtime/devices/simulator/api/Rules.h"

namespace tilewright::sim {

/// How a format's tiles are stored.
struct TileFormat {
  Encoding encoding;
  uint32_t tileBytes;
  bool isInteger;

  bool isBlockFloat() const { return encoding >= Encoding::Bfp8; }
  /// The bytes in one row of a tile, for formats that have rows.
  uint32_t rowBytes() const { return tileBytes / kTileSide; }
};

/// Fails for a format that the simulator cannot compute with.
TileFormat tileFormat(const Thread &thread, const CircularBuffer &cb);

/// Fails unless the CB's pages are its format's tiles.
void checkTilePages(const Thread &thread, const CircularBuffer &cb,
                    const TileFormat &format);

/// Fails unless `count` slots from `first` fit a section.
void checkSlots(const Thread &thread, const char *call, uint32_t first,
                uint32_t count = 1);

/// The kernel's name for an op.
const char *callName(TwOp op, TwAxis axis);

/// Fails unless the last init was for this op. Returns what it set up.
const MathMode &checkMode(const Thread &thread, TwOp op, TwAxis axis);

/// The section that the math thread holds. Fails if it holds none. Only another
/// matmul can take sums of products as they are.
DstSection &heldSection(const Thread &thread, const char *call,
                        bool isMatmul = false);

void acquire(Thread &thread);
void commit(Thread &thread);

} // namespace tilewright::sim
