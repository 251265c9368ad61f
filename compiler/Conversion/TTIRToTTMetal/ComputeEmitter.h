#pragma once

#include "compiler/Conversion/TTIRToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

/// Writes the SFPU work of a program's passes into the compute kernel, and
/// keeps the unpacker's and the packer's formats in step with it.
class ComputeEmitter {
public:
  /// Where the compute kernel finds a node: a buffer, and a tile of it.
  struct Input {
    CircularBuffer buffer;
    Int tile;
  };

  /// With one format in and out, and no matmul between the passes, the inits
  /// before the loops are all that is needed.
  ComputeEmitter(DispatchBuilder &dispatch, const TileProgram &program,
                 bool mixedInputs, bool mixedOutputs);

  /// Leaves the pass's value for one tile in `pass.resultSlot`.
  void evaluate(const TileProgram::Pass &pass,
                function_ref<Input(unsigned node)> getInput);

  /// These three run a reduction in slot 0.
  void beginReduction(const TileProgram::Pass &pass);
  void accumulate(const TileProgram::Pass &pass, Int step);
  void endReduction(const TileProgram::Pass &pass);

  /// Ends a DST section by packing `count` slots, from `slot`. `adds` says
  /// whether the packer adds to the buffer's pages; without it, that stays as
  /// it was.
  void pack(const CircularBuffer &buffer, unsigned slot, int64_t count = 1,
            std::optional<Int> adds = std::nullopt);

  /// Readies the unpacker to copy tiles of `buffer`.
  void prepareCopy(const CircularBuffer &buffer);
  /// The same, where its formats are right already.
  void initCopy(const CircularBuffer &buffer);
  void copy(const CircularBuffer &buffer, Int tile, Int slot);
  void setUnpackFormats(const CircularBuffer &srcA, const CircularBuffer &srcB);

private:
  void apply(const TileProgram::Node &node, ArrayRef<Int> slots);
  bool copiesBits(const CircularBuffer &buffer) const;

  KernelBuilder &kernel;
  const TileProgram &program;
  ComputeSettings settings;
  bool mixedInputs;
  bool mixedOutputs;
};

/// Calls `tw::function<parameters>(args)`.
void callLibrary(KernelBuilder &kernel, const Twine &function,
                 ArrayRef<StringRef> parameters, ArrayRef<Int> args);

/// Floats accumulate in f32.
inline LaneType getAccumulatorType(const TileProgram::Node &reduction) {
  return isFloat(reduction.type) ? LaneType::F32 : reduction.type;
}

} // namespace mlir::tt
