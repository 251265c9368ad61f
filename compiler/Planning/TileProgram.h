#pragma once

#include "compiler/Planning/DeviceOps.h"
#include "compiler/Planning/TileRead.h"

namespace mlir::tt {

/// What a group of core TTIR ops computes for each tile of one index space.
///
/// Remaps vanish into the index functions of the loads. Reductions all run
/// along `reducedDims` of that space, so a kernel works through it row by row
/// (a "unit"), in one pass over the row per reduction and one for the result.
/// Fusion asks whether a group has such a program and what it costs; the
/// generators turn it into kernels.
struct TileProgram {
  struct Node {
    enum class Kind { Load, Fill, Apply, Reduce, Product };

    Kind kind;
    LaneType type;
    Operation *op = nullptr;
    SmallVector<unsigned, 3> operands = {};
    /// Of a load.
    Access access = {};
    TileRead read = {};
    /// Of a fill.
    uint32_t bits = 0;
    /// Whether it changes along the reduced dimensions.
    bool varies = false;
    /// Whether a pass of its own leaves it in a circular buffer.
    bool staged = false;
  };

  /// One instruction. The result goes to the first slot.
  struct Step {
    enum class Kind { Fetch, Apply, Move };

    Kind kind;
    unsigned node;
    SmallVector<unsigned, 3> slots;
  };

  /// Computes one node, for every tile of a unit if `loops`, else once. A
  /// reduction accumulates in slot 0.
  struct Pass {
    unsigned node;
    bool reduces;
    bool loops;
    SmallVector<Step> steps = {};
    unsigned resultSlot = 0;
    /// The nodes that it takes from circular buffers.
    SmallVector<unsigned> inputs = {};
  };

  /// The operands of the one matmul, over [batch..., M, K] and [batch..., K,
  /// N].
  struct Matmul {
    TileRead lhs;
    TileRead rhs;
    SmallVector<int64_t> shape;
    int64_t depth;
    /// Whether the vector unit multiplies, in f32.
    bool exact;
  };

  /// The program that computes `root` from values that `isFused` ops do not
  /// define, or nothing if they do not fit one dispatch.
  static std::optional<TileProgram>
  build(Value root, function_ref<bool(Operation *)> isFused,
        const Target &target);

  /// The program of a region that fusion made.
  static std::optional<TileProgram> build(RegionOp region,
                                          const Target &target);

  /// Whether it only moves data.
  bool isMove() const;
  /// Whether it has a type or a sum that a 16-bit DST would spoil.
  bool prefersWideDst() const;
  bool hasIntegers() const;

  /// In tiles: the units, and the steps along the reduced dimensions.
  SmallVector<int64_t> getUnitGrid() const;
  SmallVector<int64_t> getStepGrid() const;

  /// Rough cycles, summed over cores.
  int64_t getCost(const Target &target) const;

  SmallVector<int64_t> shape;
  SmallVector<unsigned> reducedDims;
  /// Operands come before their users.
  std::vector<Node> nodes;
  /// The last one writes the result.
  std::vector<Pass> passes;
  std::optional<Matmul> matmul;
};

/// The cost of an access as a dispatch of its own, in getCost's cycles.
int64_t estimateMove(const Access &access, const Target &target);

/// Orders a pass's nodes and gives them DST slots. Returns the slots needed.
unsigned schedulePass(const TileProgram &program, TileProgram::Pass &pass);

} // namespace mlir::tt
