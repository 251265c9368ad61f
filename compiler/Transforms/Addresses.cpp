#include "compiler/Transforms/Addresses.h"

#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Planning/Access.h"

#include <map>

namespace mlir::tt {
namespace {

using ttmetal::AllocOp;

/// Intermediates may take this share of L1; kernels need the rest.
constexpr int64_t kL1ShareDivisor = 4;

/// Live buffers by offset, placed first-fit.
class Arena {
public:
  int64_t findGap(int64_t size) const {
    int64_t offset = 0;
    for (auto [start, buffer] : live) {
      if (start - offset >= size) {
        break;
      }
      offset = start + static_cast<int64_t>(buffer.getSize());
    }
    return offset;
  }

  int64_t add(AllocOp buffer) {
    int64_t offset = findGap(buffer.getSize());
    live[offset] = buffer;
    peak = std::max<int64_t>(peak, offset + buffer.getSize());
    return offset;
  }

  void remove(AllocOp buffer) {
    std::erase_if(live, [&](auto entry) { return entry.second == buffer; });
  }

  std::map<int64_t, AllocOp> live;
  int64_t peak = 0;
};

struct Lifetime {
  Operation *lastUse = nullptr;
  bool startsInInit = false;
  bool isPersistent = false;
  /// Whether kernels alone touch it, and may find it in either memory.
  bool mayMove = true;
};

class AddressAssigner {
public:
  AddressAssigner(func::FuncOp program, const Target &target)
      : program(program), target(target),
        l1Bytes(target.chip.getL1Size() - target.chip.getL1UnreservedBase()) {}

  LogicalResult run() {
    findLifetimes();
    DenseMap<Operation *, SmallVector<AllocOp>> ending;
    for (auto &[buffer, lifetime] : lifetimes) {
      if (!lifetime.isPersistent) {
        ending[lifetime.lastUse].push_back(buffer);
      }
    }
    OpBuilder builder(program.getContext());
    for (Operation &op : llvm::make_early_inc_range(program.front())) {
      if (auto buffer = dyn_cast<AllocOp>(op);
          buffer && failed(assign(buffer))) {
        return failure();
      }
      builder.setInsertionPointAfter(&op);
      for (AllocOp buffer : ending.lookup(&op)) {
        (buffer.getMemorySpace() == MemorySpace::L1 ? l1 : transient)
            .remove(buffer);
        ttmetal::DeallocOp::create(builder, buffer.getLoc(), buffer);
      }
    }
    return success();
  }

private:
  void findLifetimes() {
    bool inInit = !program.getOps<ttmetal::EndInitOp>().empty();
    for (Operation &op : program.front()) {
      inInit &= !isa<ttmetal::EndInitOp>(op);
      auto region = dyn_cast<RegionOp>(op);
      for (Value operand : op.getOperands()) {
        AllocOp buffer = ttmetal::findBuffer(operand);
        if (!buffer) {
          continue;
        }
        Lifetime &lifetime = lifetimes[buffer];
        if (!lifetime.lastUse) {
          lifetime.startsInInit = inInit;
        }
        lifetime.lastUse = &op;
        lifetime.isPersistent = lifetime.startsInInit && !inInit;
        // The result of a change of layout is where the user asked.
        lifetime.mayMove &=
            isa<ttmetal::ViewOp>(op) ||
            (region && !(isa<BlockArgument>(region.getYielded()) &&
                         operand == region.getOutput()));
      }
    }
  }

  int64_t getBankBytes(RankedTensorType type) const {
    return llvm::alignTo(DeviceLayout(type).getBankBytes(target),
                         target.getAlignment(MemorySpace::DRAM));
  }

  static void moveToL1(Value tensor) {
    tensor.setType(getTiledType(getTensorType(tensor), MemorySpace::L1));
    for (Operation *user : tensor.getUsers()) {
      auto region = dyn_cast<RegionOp>(user);
      if (isa<ttmetal::ViewOp>(user) ||
          (region && region.getOutput() == tensor)) {
        moveToL1(user->getResult(0));
      }
    }
  }

  bool fitsL1(AllocOp buffer) const {
    // Interleaved pages would land on cores that the user left out.
    if (target.getCoreCount() != target.getBankCount(MemorySpace::L1)) {
      return false;
    }
    int64_t size =
        getBankBytes(getTiledType(buffer.getType(), MemorySpace::L1));
    return l1.findGap(size) + size <= l1Bytes / kL1ShareDivisor;
  }

  LogicalResult assign(AllocOp buffer) {
    const Lifetime &lifetime = lifetimes[buffer];
    if (lifetime.mayMove && !lifetime.isPersistent && fitsL1(buffer)) {
      moveToL1(buffer);
    }
    DeviceLayout layout(buffer.getType());
    if (layout.sharded &&
        (layout.grid[0] > target.rows || layout.grid[1] > target.cols)) {
      return emitError(buffer.getLoc())
             << "the layout's grid is " << layout.grid[0] << "x"
             << layout.grid[1] << ", but the device has " << target.rows << "x"
             << target.cols << " cores";
    }
    int64_t size = getBankBytes(buffer.getType());
    buffer.setSize(size);
    buffer.setMemorySpace(layout.space);
    buffer.setPersistent(lifetime.isPersistent);
    if (layout.space == MemorySpace::L1) {
      // Circular buffers grow up from the bottom, so tensors grow down.
      int64_t end = l1.add(buffer) + size;
      if (end > l1Bytes) {
        return reportFull(buffer, "each core's L1", end, l1Bytes, {&l1});
      }
      buffer.setAddress(target.chip.getL1Size() - end);
      return success();
    }
    buffer.setAddress(
        (lifetime.isPersistent ? persistent : transient).add(buffer));
    int64_t needed = persistent.peak + transient.peak;
    int64_t room = target.getDramBankBytes();
    return needed <= room ? success()
                          : reportFull(buffer, "each DRAM bank", needed, room,
                                       {&persistent, &transient});
  }

  static LogicalResult reportFull(AllocOp buffer, StringRef memory,
                                  int64_t needed, int64_t room,
                                  ArrayRef<const Arena *> arenas) {
    InFlightDiagnostic diag = emitError(buffer.getLoc())
                              << "the tensors that are live here need "
                              << needed << " bytes of " << memory
                              << ", which has " << room;
    SmallVector<AllocOp> live;
    for (const Arena *arena : arenas) {
      llvm::append_range(live, llvm::make_second_range(arena->live));
    }
    llvm::sort(live, [](AllocOp a, AllocOp b) {
      return std::pair(b.getSize(), a.getAddress()) <
             std::pair(a.getSize(), b.getAddress());
    });
    for (AllocOp large : ArrayRef(live).take_front(3)) {
      diag.attachNote(large.getLoc())
          << "this " << large.getType().dropEncoding() << " takes "
          << large.getSize() << " bytes, with its tile padding";
    }
    return diag;
  }

  func::FuncOp program;
  const Target &target;
  int64_t l1Bytes;
  llvm::MapVector<AllocOp, Lifetime> lifetimes;
  Arena persistent;
  Arena transient;
  Arena l1;
};

} // namespace

LogicalResult assignAddresses(func::FuncOp program, const Target &target) {
  return AddressAssigner(program, target).run();
}

} // namespace mlir::tt
