// A device that is only memory, and a way to write small binaries by hand.
#pragma once

#include "runtime/execution/LoadedProgram.h"
#include "schema/Chips.h"

#include <gtest/gtest.h>

#include <map>

namespace tilewright::test {

/// Keeps pages by address. Every dispatch succeeds, or fails, and does nothing.
class MemoryDevice : public Device {
public:
  const fb::ChipDescT &chip() const override { return description; }
  DeviceCounters counters() const override { return {}; }
  Status write(const DeviceBuffer &buffer, uint64_t firstPage,
               Bytes pages) override;
  Status read(const DeviceBuffer &buffer, uint64_t firstPage,
              std::span<std::byte> pages) override;
  void discard(const DeviceBuffer &buffer) override {}
  Result<std::vector<std::unique_ptr<PreparedLaunch>>>
  prepare(std::vector<Launch> launches) override;
  Status run(PreparedLaunch &launch) override { return nextRun; }

  fb::ChipDescT description = builtinChip(fb::Arch::WormholeB0);
  std::map<uint64_t, std::vector<std::byte>> memory;
  std::vector<Launch> prepared;
  Status nextRun;
  Status nextWrite;
  Status nextPrepare;
  size_t writes = 0;
};

/// Builds a binary with one program, whose tensors are one f32 tile each.
class BinaryBuilder {
public:
  using Commands = std::vector<std::unique_ptr<fb::CommandT>>;

  BinaryBuilder();

  uint32_t hostValue(std::string name);
  uint32_t input(std::string name, fb::ValueKind kind = fb::ValueKind::Input);
  uint32_t splat(float value);
  /// These append a command, and return the value that it writes.
  uint32_t write(Commands &list, uint32_t from,
                 fb::Arena arena = fb::Arena::Transient);
  uint32_t read(Commands &list, uint32_t from);
  /// Appends a dispatch that updates `value`, with one kernel on 1x2 cores.
  fb::DispatchT &dispatch(uint32_t value);

  std::string bytes() const;
  Result<CheckedBinary> build() const;

  fb::BinaryT binary;
  fb::ProgramT &program;
  std::string payload;
};

Result<CheckedBinary> parseBinary(std::string file);

template <typename T>
Tensor tensorOf(ElementType type, Shape shape, const std::vector<T> &values) {
  return *Tensor::copyOf(type, shape, std::as_bytes(std::span(values)));
}

inline Tensor filledTile(float value) {
  return tensorOf(ElementType::F32, {32, 32}, std::vector(1024, value));
}

testing::AssertionResult failsWith(const Status &status, std::string_view text);

} // namespace tilewright::test
