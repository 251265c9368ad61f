#pragma once

#include "compiler/Conversion/TileToTTMetal/KernelBuilder.h"
#include "compiler/Dialect/TTKernel/BufferSpace.h"
#include "compiler/Dialect/Tile/TileOps.h"

namespace mlir::tt {

/// A word that every core has at one address, and this core's own.
struct Semaphore {
  Int address;
  Value word;
};

/// What the three kernels of one tile program share.
class DispatchBuilder {
public:
  DispatchBuilder(tile::ProgramOp program, const Target &target);

  KernelBuilder &getKernel(tile::Thread thread) {
    return kernels[static_cast<size_t>(thread)];
  }

  /// L1 that one kernel uses as it likes.
  ttkernel::CBType addScratch(DataType format, int64_t tiles) {
    return buffers.add(ttkernel::CBPort::Intermed0, format, tiles);
  }
  /// One that starts at zero, for `kernel` to use from here on.
  Semaphore addSemaphore(KernelBuilder &kernel, const Twine &name);

  /// A runtime argument, from each core's place in the grid.
  Attribute perCore(function_ref<int64_t(int64_t row, int64_t col)> fn) const;

  /// That of the reader or the writer, in a column of the grid.
  ttkernel::Noc getNoc(tile::Thread thread, int64_t col) const;

  /// A core's row (0) or column (1) in its team.
  Int getPlaceInTeam(KernelBuilder &kernel, int axis) const;

  /// An argument that is a NoC coordinate of one core of the team's row or
  /// column. Its position there is given for each NoC that the thread may be
  /// on.
  Int getCoordinate(tile::Thread thread, tile::Line along, const Twine &name,
                    bool isX, std::array<int64_t, 2> position);
  /// From a byte in L1 to its multicast address in such a line, from position
  /// `first` on.
  std::function<Value(Int)> addressLine(tile::Thread thread, tile::Line along,
                                        int64_t first);

  /// From a byte in a core's L1 to its NoC address.
  std::function<Value(Int)> addressCore(KernelBuilder &kernel, Int row,
                                        Int col) const;

  /// The NoC address of a byte in one page of a block argument of the program,
  /// or of its result.
  Value getPageAddress(KernelBuilder &kernel, Value tensor, Int page,
                       Int offset) const;

  /// Whether the unpacker writes a buffer's f32 straight to DST, with every
  /// bit. Such a buffer cannot feed the matrix unit.
  bool unpacksExactly(ttkernel::CBType buffer) const;

  /// Puts a dispatch of the `used` threads' kernels before the program.
  ttmetal::DispatchOp finish(ArrayRef<tile::Thread> used);

  mutable tile::ProgramOp program;
  const Target &target;
  /// The rows and columns of the cores in use, and of a team.
  Shape cores;
  Shape team;

private:
  /// The columns of the grid before any whose NoCs are swapped.
  int64_t countPlainColumns() const;
  /// A kernel's arguments, for the columns from `first` up to `end`.
  ArrayAttr getArguments(tile::Thread thread, int64_t first, int64_t end);

  std::array<KernelBuilder, 3> kernels;
  BufferSpace buffers;
  DenseSet<Type> factors;
  DenseSet<Type> unpacked;
  SmallVector<int32_t> semaphores;
};

} // namespace mlir::tt
