#include "compiler/Conversion/TileToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

using namespace ttkernel;

DispatchBuilder::DispatchBuilder(tile::ProgramOp program, const Target &target)
    : program(program), target(target),
      cores(*program.getParallel().getCores()),
      team(program.getParallel().getCounts().drop_front()),
      kernels{KernelBuilder(program.getLoc()), KernelBuilder(program.getLoc()),
              KernelBuilder(program.getLoc())},
      buffers(target) {
  team.resize(2, 1);
  program.walk([&](Operation *op) {
    for (Value operand : op->getOperands()) {
      if (auto pages = dyn_cast<tile::PagesType>(operand.getType())) {
        buffers.include(pages.getBuffer());
        if (isa<tile::ProductOp, tile::UnpackOp>(op)) {
          (isa<tile::ProductOp>(op) ? factors : unpacked)
              .insert(pages.getBuffer());
        }
      }
    }
  });
}

bool DispatchBuilder::unpacksExactly(CBType buffer) const {
  return buffer.getFormat() == DataType::Float32 && !program.getNarrowDst() &&
         unpacked.contains(buffer) && !factors.contains(buffer);
}

Semaphore DispatchBuilder::addSemaphore(KernelBuilder &kernel,
                                        const Twine &name) {
  Int address = kernel.callInt<GetSemaphoreOp>(std::ssize(semaphores))
                    .named(name + "_address");
  semaphores.push_back(0);
  return {address, kernel.pointer(address, 32, name)};
}

Attribute
DispatchBuilder::perCore(function_ref<int64_t(int64_t, int64_t)> fn) const {
  SmallVector<int32_t> values;
  for (int64_t core = 0; core < countElements(cores); ++core) {
    values.push_back(
        static_cast<int32_t>(fn(core / cores[1], core % cores[1])));
  }
  Builder builder(target.chip.getContext());
  if (llvm::all_equal(values)) {
    return builder.getI32IntegerAttr(values.front());
  }
  return builder.getDenseI32ArrayAttr(values);
}

Int DispatchBuilder::getPlaceInTeam(KernelBuilder &kernel, int axis) const {
  return kernel.argument(axis == 0 ? "team_row" : "team_column",
                         perCore([&](int64_t row, int64_t col) {
                           return (axis == 0 ? row : col) % team[axis];
                         }));
}

Value DispatchBuilder::getPageAddress(KernelBuilder &kernel, Value tensor,
                                      Int page, Int offset) const {
  MLIRContext *context = kernel.getContext();
  auto input = dyn_cast<BlockArgument>(tensor);
  unsigned operand =
      input ? input.getArgNumber() : program->getNumOperands() - 1;
  std::string name = input ? "input" + std::to_string(operand) : "output";
  DeviceLayout layout(getTensorType(program->getOperand(operand)));
  int64_t pageBytes = layout.getPageBytes(target);
  Int base = kernel.argument(name + "_address",
                             ttmetal::AddressAttr::get(context, operand));
  if (!layout.sharded) {
    Value generator = kernel.once(name, [&] {
      return kernel.call<InterleavedAddrGenOp>(
          AddrGenType::get(context, layout.space == MemorySpace::DRAM), base,
          pageBytes);
    });
    kernel.setName(generator, name);
    return kernel.callNoc<GetPageNocAddrOp>(page, generator, offset);
  }
  int64_t pages = layout.getPagesPerShard();
  Int shard = (page / pages).named("shard");
  return getCoreAddress(kernel, shard / layout.grid[1], shard % layout.grid[1],
                        base + page % pages * pageBytes + offset);
}

Value DispatchBuilder::getCoreAddress(KernelBuilder &kernel, Int row, Int col,
                                      Int address) const {
  // The NoC coordinates of the columns and rows are tables of arguments.
  auto lookUp = [&](StringRef axis, DenseI32ArrayAttr table, Int position) {
    Int first(kernel, kernel.once(axis, [&] {
      int64_t index = std::ssize(kernel.arguments);
      for (int32_t coordinate : table.asArrayRef()) {
        kernel.addArgument(kernel.builder.getI32IntegerAttr(coordinate));
      }
      return kernel.lower(index);
    }));
    return kernel.callInt<GetArgValOp>(first + position).named(axis);
  };
  Int x = lookUp("noc_x", target.chip.getNocX(), col);
  Int y = lookUp("noc_y", target.chip.getNocY(), row);
  return kernel.callNoc<GetNocAddrXYOp>(x, y, address);
}

ttmetal::DispatchOp DispatchBuilder::finish(ArrayRef<tile::Thread> used) {
  // Given only f32 buffers and a 16-bit DST, Metalium computes in f16.
  if (program.getNarrowDst() &&
      llvm::all_of(buffers.getBuffers(), [](CBType cb) {
        return cb.getFormat() == DataType::Float32;
      })) {
    getKernel(tile::Thread::Compute).lower(addScratch(DataType::BFloat16, 1));
  }
  SmallVector<UnpackToDestMode> modes;
  for (CBType buffer : buffers.getBuffers()) {
    if (unpacksExactly(buffer)) {
      modes.resize(std::max<size_t>(modes.size(), buffer.getIndex() + 1));
      modes[buffer.getIndex()] = UnpackToDestMode::Fp32;
    }
  }
  OpBuilder builder(program);
  MLIRContext *context = builder.getContext();
  const std::array<Attribute, 3> configs = {
      NocConfigAttr::get(context, Noc::Noc0),
      TensixConfigAttr::get(context, program.getMathFidelity(),
                            !program.getNarrowDst(), program.getApproximate(),
                            modes),
      NocConfigAttr::get(context, Noc::Noc1)};
  auto each = [&](function_ref<Attribute(tile::Thread)> fn) {
    return builder.getArrayAttr(llvm::map_to_vector(used, fn));
  };
  auto dispatch = ttmetal::DispatchOp::create(
      builder, program.getLoc(), program.getType(), program.getInputs(),
      program.getOutput(), each([&](tile::Thread) {
        return ttmetal::CoreRangeAttr::get(context, {0, 0}, cores);
      }),
      each([&](tile::Thread thread) {
        return configs[static_cast<size_t>(thread)];
      }),
      each([&](tile::Thread thread) {
        return builder.getArrayAttr(getKernel(thread).arguments);
      }),
      semaphores.empty() ? nullptr : builder.getDenseI32ArrayAttr(semaphores),
      program.getSourceOpsAttr(), program.getSourceFunctionAttr(),
      program.getMayHandOverAttr(), program.getHasInfinityAttr(), used.size());
  for (auto [thread, body] : llvm::zip(used, dispatch.getKernels())) {
    getKernel(thread).finish(body);
  }
  return dispatch;
}

} // namespace mlir::tt
