// Fuzzes the readers of binaries and system descriptors, and the code that
// trusts what they accept.

#include "runtime/check/Sampling.h"
#include "runtime/execution/LoadedProgram.h"
#include "schema/Chips.h"

#include <algorithm>
#include <cstring>
#include <random>

using namespace tilewright;

namespace {

/// Runs no kernel, and only touches the pages that it is handed.
class IdleDevice : public Device {
public:
  explicit IdleDevice(fb::ChipDescT chip) : description(std::move(chip)) {}

  const fb::ChipDescT &chip() const override { return description; }
  DeviceCounters counters() const override { return {}; }
  Status write(const DeviceBuffer &, uint64_t, Bytes) override { return {}; }
  Status read(const DeviceBuffer &, uint64_t,
              std::span<std::byte> pages) override {
    std::ranges::fill(pages, std::byte{0xc3});
    return {};
  }
  void discard(const DeviceBuffer &) override {}
  Result<std::vector<std::unique_ptr<PreparedLaunch>>>
  prepare(std::vector<Launch> launches) override {
    std::vector<std::unique_ptr<PreparedLaunch>> prepared;
    for (Launch &launch : launches) {
      prepared.emplace_back(std::make_unique<PreparedLaunch>())->launch =
          std::move(launch);
    }
    return prepared;
  }
  Status run(PreparedLaunch &, LaunchTrace *) override { return {}; }

private:
  fb::ChipDescT description;
};

/// Gives a mutated file a right header, or no input would pass the checksum.
std::string reseal(Bytes file, FileKind kind) {
  constexpr size_t kVersionField = 8;
  constexpr size_t kSizeField = 24;
  uint64_t size = 0;
  std::memcpy(&size, &file[kSizeField], sizeof size);
  Bytes body = file.subspan(kPayloadAlignment);
  size = std::min(size, body.size());
  size_t padded = size + -size % kPayloadAlignment;
  std::string sealed;
  writeContainer(
      kind, body.first(size), body.subspan(std::min(padded, body.size())),
      [&](Bytes part) { sealed += asText(part); },
      static_cast<uint32_t>(file[kVersionField]));
  return sealed;
}

bool isSmall(const fb::ProgramT &program) {
  static constexpr uint64_t kLimit = 1 << 16;
  return std::ranges::all_of(program.values,
                             [](const auto &value) {
                               return countElements(value->shape) <= kLimit;
                             }) &&
         std::ranges::all_of(program.buffers, [](const auto &buffer) {
           return buffer->page_count * buffer->page_size <= 4 * kLimit;
         });
}

void execute(const CheckedBinary &binary, size_t index) {
  const fb::ProgramT &description = binary.program(index);
  // Loading CPU code would run it.
  if (!isSmall(description) || !binary.contents().cpu_libraries.empty()) {
    return;
  }
  std::vector<Tensor> inputs;
  for (uint32_t value : description.inputs) {
    inputs.push_back(
        *makeSample(*description.values[value], Fill::Auto, 0, value));
  }
  auto session =
      std::make_shared<Session>(std::make_unique<IdleDevice>(binary.chip()));
  if (auto program = LoadedProgram::load(session, binary, index);
      program.ok()) {
    // A loop may never end.
    Observer observer;
    observer.shouldStop = [left = 1000]() mutable { return left-- == 0; };
    (void)(*program)->run(inputs, observer);
  }
}

} // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

/// Most of a binary is the text of kernels, which is not worth changing, and
/// inserting a byte breaks every offset. So mostly change a few words in place.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size,
                                          size_t maxSize, unsigned seed) {
  constexpr size_t kWindow = 16;
  std::minstd_rand random(seed);
  for (int tries = 0; size > kWindow && seed % 16 != 0 && tries < 100;
       ++tries) {
    uint8_t *window = data + random() % (size - kWindow);
    if (std::count(window, window + kWindow, 0) > 0) {
      LLVMFuzzerMutate(window, kWindow, kWindow);
      return size;
    }
  }
  return LLVMFuzzerMutate(data, size, maxSize);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Bytes input = std::as_bytes(std::span(data, size));
  std::string error;
  readContainer(input, error);
  if (size < kPayloadAlignment) {
    return 0;
  }
  readSystemDesc(asBytes(reseal(input, FileKind::SystemDesc)), error);
  std::string file = reseal(input, FileKind::Metal);
  Result<CheckedBinary> binary = CheckedBinary::parse({asBytes(file), nullptr});
  for (size_t i = 0; binary.ok() && i < binary->programCount(); ++i) {
    execute(*binary, i);
  }
  return 0;
}
