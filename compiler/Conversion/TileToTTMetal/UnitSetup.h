#pragma once

#include "compiler/Conversion/TileToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// The unpacker, the matrix unit and the packer each keep a configuration,
/// which the vendor's "inits" set. This follows it through a compute kernel,
/// and emits an init only where an op needs another.
class UnitSetup {
public:
  /// Emits the full init that a kernel starts with.
  explicit UnitSetup(DispatchBuilder &dispatch);

  /// Before an unpack, a product or a pack.
  void prepare(Operation *op);
  /// Before a loop: sets what all of its ops agree on, and forgets what they
  /// may change.
  void enter(Operation *loop);

  void forget() { current = {}; }

  /// Whether a buffer's bf16 is copied so as to keep NaN and -0.
  bool copiesBits(ttkernel::CBType buffer) const;

private:
  enum Unit : uint8_t { Formats, Math, Packer, UnitCount };
  /// What tells two configurations of a unit apart. Empty if it is not known,
  /// or does not matter.
  using Setting = SmallVector<int64_t, 8>;

  Setting getSetting(Unit unit, Operation *op) const;
  void configure(Unit unit, Operation *op);
  void emitMathInit(Operation *op);

  DispatchBuilder &dispatch;
  KernelBuilder &kernel;
  std::array<Setting, UnitCount> current;
  bool hasIntegers = false;
  bool packerAdds = false;
};

} // namespace mlir::tt
