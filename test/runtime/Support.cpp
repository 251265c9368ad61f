#include "test/runtime/Support.h"

namespace tilewright::test {
namespace {

template <typename T> T &append(std::vector<std::unique_ptr<T>> &list) {
  return *list.emplace_back(std::make_unique<T>());
}

template <typename Action>
fb::CommandT &appendCommand(BinaryBuilder::Commands &list, uint32_t from,
                            uint32_t to) {
  fb::CommandT &command = append(list);
  command.action.Set(Action());
  command.inputs = {from};
  command.outputs = {to};
  return command;
}

} // namespace

Status MemoryDevice::write(const DeviceBuffer &buffer, uint64_t firstPage,
                           Bytes pages) {
  TW_TRY(nextWrite);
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
  TW_TRY(nextPrepare);
  prepared = std::move(launches);
  std::vector<std::unique_ptr<PreparedLaunch>> result;
  while (result.size() < prepared.size()) {
    append(result);
  }
  return result;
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

uint32_t BinaryBuilder::write(Commands &list, uint32_t from, fb::Arena arena) {
  uint64_t &size = arena == fb::Arena::Persistent ? program.persistent_size
                                                  : program.transient_size;
  fb::BufferT &buffer = append(program.buffers);
  buffer.arena = arena;
  buffer.address = size;
  buffer.page_size = 4096;
  buffer.page_count = 1;
  size += buffer.page_size;
  fb::AllocateT allocate;
  allocate.buffer = program.buffers.size() - 1;
  append(list).action.Set(allocate);

  uint32_t to = hostValue(fmt::format("%{}", program.values.size()));
  fb::ValueT &value = *program.values[to];
  value.buffer = allocate.buffer;
  value.layout = std::make_unique<fb::LayoutT>();
  value.layout->tiled = true;
  value.layout->row_strides = {1, 0};
  value.layout->col_strides = {0, 1};
  value.layout->shard_rows = value.layout->shard_cols = 32;
  appendCommand<fb::HostWriteT>(list, from, to);
  return to;
}

uint32_t BinaryBuilder::read(Commands &list, uint32_t from) {
  return appendCommand<fb::HostReadT>(list, from, hostValue("%result"))
      .outputs[0];
}

fb::DispatchT &BinaryBuilder::dispatch(uint32_t value) {
  fb::CommandT &command =
      appendCommand<fb::DispatchT>(program.main, value, value);
  fb::SourceOpT &op = append(command.source_ops);
  op.name = "ttir.exp";
  op.location = "model.mlir:3:10";
  fb::DispatchT &dispatch = *command.action.AsDispatch();
  fb::KernelT &kernel = append(dispatch.kernels);
  kernel.source = binary.kernel_sources.size();
  append(binary.kernel_sources).text = "void kernel_main() {}\n";
  kernel.config.Set(fb::NocConfigT());
  kernel.cores = std::make_unique<fb::CoreRange>(0, 0, 1, 2);
  kernel.runtime_args = {7, 100, 8, 200};
  kernel.relocations.emplace_back(1, program.values[value]->buffer);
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
      asBytes(payload), [&](Bytes part) { file += asText(part); });
  return file;
}

Result<CheckedBinary> BinaryBuilder::build() const {
  return parseBinary(bytes());
}

Result<CheckedBinary> parseBinary(std::string file) {
  auto owner = std::make_shared<const std::string>(std::move(file));
  return CheckedBinary::parse({asBytes(*owner), owner});
}

testing::AssertionResult failsWith(const Status &status,
                                   std::string_view text) {
  return testing::AssertionResult(status.message().find(text) !=
                                  std::string::npos)
         << "the message is '" << status.message() << "'";
}

} // namespace tilewright::test
