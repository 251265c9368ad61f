#include "test/runtime/Support.h"

namespace tilewright::test {

Status MemoryDevice::write(const DeviceBuffer &buffer, uint64_t firstPage,
                           Bytes pages) {
  ++writes;
  std::vector<std::byte> &bytes = memory[buffer.address];
  bytes.resize(buffer.pageCount * buffer.pageSize);
  std::ranges::copy(pages, &bytes.at(firstPage * buffer.pageSize));
  return {};
}

Status MemoryDevice::read(const DeviceBuffer &buffer, uint64_t firstPage,
                          std::span<std::byte> pages) {
  std::copy_n(&memory.at(buffer.address).at(firstPage * buffer.pageSize),
              pages.size(), pages.data());
  return {};
}

Result<std::vector<std::unique_ptr<PreparedLaunch>>>
MemoryDevice::prepare(std::vector<Launch> launches) {
  std::vector<std::unique_ptr<PreparedLaunch>> result;
  for (Launch &launch : launches) {
    append(result).launch = std::move(launch);
  }
  return result;
}

Status MemoryDevice::run(PreparedLaunch &prepared, LaunchTrace *) {
  if (kernel) {
    kernel(prepared.launch);
  }
  return nextRun;
}

BinaryBuilder::BinaryBuilder() : program(append(binary.programs)) {
  binary.system_desc = std::make_unique<fb::SystemDescT>();
  append(binary.system_desc->chips) = builtinChip(fb::Arch::WormholeB0);
  program.name = "main";
}

uint32_t BinaryBuilder::hostValue(std::string name) {
  fb::ValueT &value = append(program.values);
  value.name = std::move(name);
  value.shape = {32, 32};
  return program.values.size() - 1;
}

uint32_t BinaryBuilder::input(std::string name, fb::ValueKind kind) {
  program.inputs.push_back(hostValue(std::move(name)));
  program.values.back()->kind = kind;
  return program.inputs.back();
}

uint32_t BinaryBuilder::splat(float value) {
  uint32_t index = hostValue("%constant");
  program.values[index]->constant = binary.constants.size();
  binary.constants.emplace_back(payload.size(), sizeof value);
  payload.append(reinterpret_cast<const char *>(&value), sizeof value);
  return index;
}

uint32_t BinaryBuilder::pages(fb::Arena arena) {
  fb::BufferT &buffer = append(program.buffers);
  buffer.arena = arena;
  buffer.page_size = 4096;
  buffer.page_count = 1;
  if (arena == fb::Arena::Transient) {
    buffer.address =
        std::exchange(program.transient_size, program.transient_size + 4096);
  }
  uint32_t to = hostValue(fmt::format("%{}", program.values.size()));
  fb::ValueT &value = *program.values[to];
  value.buffer = program.buffers.size() - 1;
  value.layout = std::make_unique<fb::LayoutT>();
  value.layout->tiled = true;
  value.layout->row_strides = {1, 0};
  value.layout->col_strides = {0, 1};
  value.layout->shard_rows = value.layout->shard_cols = 32;
  return to;
}

uint32_t BinaryBuilder::write(Commands &list, uint32_t from, fb::Arena arena) {
  uint32_t to = pages(arena);
  if (arena == fb::Arena::Transient || version == 1) {
    appendCommand<fb::AllocateT>(list, {}, {}).buffer =
        program.values[to]->buffer;
  }
  appendCommand<fb::HostWriteT>(list, {from}, {to});
  return to;
}

uint32_t BinaryBuilder::read(Commands &list, uint32_t from) {
  uint32_t to = hostValue("%result");
  appendCommand<fb::HostReadT>(list, {from}, {to});
  return to;
}

void BinaryBuilder::release(Commands &list, uint32_t pages) {
  appendCommand<fb::DeallocateT>(list, {}, {}).buffer =
      program.values[pages]->buffer;
}

fb::DispatchT &BinaryBuilder::dispatch(Commands &list, uint32_t from,
                                       uint32_t to) {
  auto &dispatch = appendCommand<fb::DispatchT>(list, {from}, {to});
  fb::SourceOpT &op = append(list.back()->source_ops);
  op.name = "ttir.exp";
  op.location = "model.mlir:3:10";
  fb::KernelT &kernel = append(dispatch.kernels);
  kernel.source = binary.kernel_sources.size();
  append(binary.kernel_sources).text = "void kernel_main() {}\n";
  kernel.config.Set(fb::NocConfigT());
  kernel.cores = std::make_unique<fb::CoreRange>(0, 0, 1, 2);
  kernel.runtime_args = {7, 0, 0, 8, 0, 0};
  kernel.relocations.emplace_back(1, program.values[from]->buffer);
  kernel.relocations.emplace_back(2, program.values[to]->buffer);
  fb::CircularBufferT &cb = append(dispatch.circular_buffers);
  cb.address = 1 << 20;
  cb.page_size = 4096;
  cb.page_count = 2;
  return dispatch;
}

std::string BinaryBuilder::bytes() const {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(fb::Binary::Pack(builder, &binary));
  std::string file;
  writeContainer(
      FileKind::Metal,
      std::as_bytes(std::span(builder.GetBufferPointer(), builder.GetSize())),
      asBytes(payload), [&](Bytes part) { file += asText(part); }, version);
  return file;
}

Result<CheckedBinary> BinaryBuilder::build() const {
  return parseBinary(bytes());
}

Result<CheckedBinary> parseBinary(std::string file) {
  auto owner = std::make_shared<const std::string>(std::move(file));
  return CheckedBinary::parse({asBytes(*owner), owner});
}

OnMemory::Loaded OnMemory::load(const BinaryBuilder &builder, size_t index) {
  Result<CheckedBinary> binary = builder.build();
  if (!binary.ok()) {
    throw std::runtime_error(binary.status().message());
  }
  return std::move(*LoadedProgram::load(session, *binary, index));
}

OnMemory::Floats OnMemory::run(const Loaded &program,
                               const std::vector<RunInput> &inputs) {
  Result<RunResults> results = program->run(inputs, Destination::Host);
  EXPECT_EQ(results.status().message(), "");
  Floats lasts;
  for (size_t i = 0; results.ok() && i < results->onHost.size(); ++i) {
    lasts.push_back(results->onHost[i].elements<float>().back());
  }
  return lasts;
}

testing::AssertionResult failsWith(const Status &status,
                                   std::string_view text) {
  return testing::AssertionResult(status.message().find(text) !=
                                  std::string::npos)
         << "the message is '" << status.message() << "'";
}

} // namespace tilewright::test
