#include "compiler/Conversion/TTIRToTTMetal/DispatchBuilder.h"

namespace mlir::tt {

using namespace ttkernel;

DispatchBuilder::DispatchBuilder(RegionOp region, const Target &target,
                                 ComputeSettings settings, int64_t l1End)
    : region(region), target(target), settings(settings),
      reader(region.getLoc(),
             NocConfigAttr::get(region.getContext(), Noc::Noc0)),
      compute(region.getLoc(), nullptr),
      writer(region.getLoc(),
             NocConfigAttr::get(region.getContext(), Noc::Noc1)),
      l1Next(target.chip.getL1UnreservedBase()), l1End(l1End) {}

CircularBuffer DispatchBuilder::addBuffer(Role role, DataType format,
                                          int64_t tiles, bool exact) {
  auto index =
      static_cast<unsigned>(role == Role::Input    ? CBPort::In0
                            : role == Role::Output ? CBPort::Out0
                                                   : CBPort::Intermed0);
  while (llvm::any_of(buffers,
                      [&](CBType cb) { return cb.getIndex() == index; })) {
    index = (index + 1) % kMaxCircularBuffers;
  }
  MLIRContext *context = region.getContext();
  // Pages are read from DRAM, so they take its alignment.
  l1Next = llvm::alignTo(l1Next, target.getAlignment(MemorySpace::DRAM));
  auto type = CBType::get(
      context, static_cast<CBPort>(index), l1Next,
      MemRefType::get({tiles}, TileType::get(context, format), AffineMap(),
                      MemorySpaceAttr::get(context, MemorySpace::L1)),
      getTileBytes(format), /*numBuffers=*/1);
  l1Next += type.getSizeBytes();
  buffers.push_back(type);
  if (exact && format == DataType::Float32 && settings.wideDst) {
    unpackModes.resize(std::max<size_t>(unpackModes.size(), index + 1));
    unpackModes[index] = UnpackToDestMode::Fp32;
  }
  return {type};
}

CircularBuffer DispatchBuilder::addOutputBuffer(int64_t tiles) {
  DataType format = DeviceLayout(region.getType()).format;
  // The packer keeps every bit only of an integer.
  bool asBits = settings.careful && format == DataType::BFloat16;
  return addBuffer(Role::Output, asBits ? DataType::UInt16 : format, tiles);
}

int64_t DispatchBuilder::addSemaphore() {
  semaphores.push_back(0);
  return std::ssize(semaphores) - 1;
}

void DispatchBuilder::setCores(int64_t newRows, int64_t newCols) {
  rows = newRows;
  cols = newCols;
}

void DispatchBuilder::spreadOverCores(int64_t count) {
  workCount = count;
  rows = std::min(target.rows, llvm::divideCeilSigned(count, target.cols));
  cols = std::min(target.cols, llvm::divideCeilSigned(count, rows));
}

Attribute
DispatchBuilder::perCore(function_ref<int64_t(int64_t, int64_t)> fn) const {
  SmallVector<int32_t> values;
  for (int64_t core = 0; core < rows * cols; ++core) {
    values.push_back(static_cast<int32_t>(fn(core / cols, core % cols)));
  }
  Builder builder(target.chip.getContext());
  if (llvm::all_equal(values)) {
    return builder.getI32IntegerAttr(values.front());
  }
  return builder.getDenseI32ArrayAttr(values);
}

void DispatchBuilder::forEachShare(KernelBuilder &kernel, StringRef name,
                                   function_ref<void(Int)> body) const {
  auto bound = [&](int64_t next) {
    return perCore([&](int64_t row, int64_t col) {
      return workCount * (row * cols + col + next) / (rows * cols);
    });
  };
  Int first = kernel.argument("first_" + name, bound(0));
  Int end = kernel.argument("end_" + name, bound(1));
  kernel.loop(name, first, end, body);
}

Value DispatchBuilder::getPageAddress(KernelBuilder &kernel, Value tensor,
                                      Int page, Int offset) const {
  MLIRContext *context = kernel.getContext();
  auto input = dyn_cast<BlockArgument>(tensor);
  unsigned operand =
      input ? input.getArgNumber() : region->getNumOperands() - 1;
  std::string name = input ? "input" + std::to_string(operand) : "output";
  DeviceLayout layout(getTensorType(region->getOperand(operand)));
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
  int64_t pages = layout.getPagesPerShard();
  Int shard = (page / pages).named("shard");
  Int x = lookUp("noc_x", target.chip.getNocX(), shard % layout.grid[1]);
  Int y = lookUp("noc_y", target.chip.getNocY(), shard / layout.grid[1]);
  return kernel.callNoc<GetNocAddrXYOp>(
      x, y, base + page % pages * pageBytes + offset);
}

FailureOr<ttmetal::DispatchOp> DispatchBuilder::finish(OpBuilder &builder) {
  // Given only f32 buffers and a 16-bit DST, Metalium computes in f16.
  if (usesCompute && !settings.wideDst && llvm::all_of(buffers, [](CBType cb) {
        return cb.getFormat() == DataType::Float32;
      })) {
    compute.lower(addBuffer(Role::Intermediate, DataType::BFloat16, 1));
  }
  MLIRContext *context = builder.getContext();
  compute.config =
      TensixConfigAttr::get(context, settings.fidelity, settings.wideDst,
                            settings.approximate, unpackModes);
  SmallVector<KernelBuilder *> kernels = {&reader, &writer};
  if (usesCompute) {
    kernels.insert(kernels.begin() + 1, &compute);
  }
  auto each = [&](auto fn) {
    return builder.getArrayAttr(llvm::map_to_vector(
        kernels, [&](KernelBuilder *k) -> Attribute { return fn(*k); }));
  };
  auto range = ttmetal::CoreRangeAttr::get(context, {0, 0}, {rows, cols});
  auto dispatch = ttmetal::DispatchOp::create(
      builder, region.getLoc(), region.getType(), region.getInputs(),
      region.getOutput(), each([&](auto &) { return range; }),
      each([](auto &kernel) { return kernel.config; }), each([&](auto &kernel) {
        return builder.getArrayAttr(kernel.arguments);
      }),
      semaphores.empty() ? nullptr : builder.getDenseI32ArrayAttr(semaphores),
      /*source_ops=*/nullptr, /*source_function=*/nullptr, kernels.size());
  for (auto [kernel, body] : llvm::zip(kernels, dispatch.getKernels())) {
    kernel->finish(body);
  }
  if (getFreeL1() < 0) {
    int64_t base = target.chip.getL1UnreservedBase();
    return region.emitError()
           << "needs " << l1Next - base << " bytes of L1 for circular buffers, "
           << "but the tensors in L1 leave only " << l1End - base;
  }
  return dispatch;
}

} // namespace mlir::tt
