// A device that is only memory, and a way to write small binaries by hand.
#pragma once

#include "runtime/execution/LoadedProgram.h"
#include "schema/Chips.h"

#include <gtest/gtest.h>

#include <map>

namespace tilewright::test {

/// Keeps pages by address. A dispatch calls `kernel`, and then succeeds or
/// fails.
class MemoryDevice : public Device {
public:
  const fb::ChipDescT &chip() const override { return description; }
  DeviceCounters counters() const override { return {.restarts = restarts}; }
  Status write(const DeviceBuffer &buffer, uint64_t firstPage,
               Bytes pages) override;
  Status read(const DeviceBuffer &buffer, uint64_t firstPage,
              std::span<std::byte> pages) override;
  void discard(const DeviceBuffer &buffer) override {}
  Result<std::vector<std::unique_ptr<PreparedLaunch>>>
  prepare(std::vector<Launch> launches) override;
  Status run(PreparedLaunch &prepared, LaunchTrace *) override;

  fb::ChipDescT description = builtinChip(fb::Arch::WormholeB0);
  std::map<uint64_t, std::vector<std::byte>> memory;
  std::function<void(const Launch &)> kernel;
  Status nextRun;
  uint64_t restarts = 0;
  size_t writes = 0;
};

template <typename T> T &append(std::vector<std::unique_ptr<T>> &list) {
  return *list.emplace_back(std::make_unique<T>());
}

template <typename Action>
Action &appendCommand(Commands &list, std::vector<uint32_t> inputs,
                      std::vector<uint32_t> outputs) {
  fb::CommandT &command = append(list);
  command.action.Set(Action());
  command.inputs = std::move(inputs);
  command.outputs = std::move(outputs);
  return *static_cast<Action *>(command.action.value);
}

/// Builds a binary with one program, whose tensors are one f32 tile each.
class BinaryBuilder {
public:
  BinaryBuilder();

  uint32_t hostValue(std::string name);
  uint32_t input(std::string name, fb::ValueKind kind = fb::ValueKind::Input);
  uint32_t splat(float value);
  uint32_t pages(fb::Arena arena = fb::Arena::Own);

  /// These append a command, and return the value that it writes.
  uint32_t write(Commands &list, uint32_t from,
                 fb::Arena arena = fb::Arena::Own);
  uint32_t read(Commands &list, uint32_t from);
  /// Its one kernel, on 1x2 cores, has the arguments {7, from, to}, {8, from,
  /// to}.
  fb::DispatchT &dispatch(Commands &list, uint32_t from, uint32_t to);
  void release(Commands &list, uint32_t pages);

  std::string bytes() const;
  Result<CheckedBinary> build() const;

  fb::BinaryT binary;
  fb::ProgramT &program;
  std::string payload;
  uint32_t version = kFormatVersion;
};

Result<CheckedBinary> parseBinary(std::string file);

template <typename T>
Tensor tensorOf(ElementType type, Shape shape, const std::vector<T> &values) {
  return *Tensor::copyOf(type, shape, std::as_bytes(std::span(values)));
}

inline Tensor filledTile(float value) {
  return tensorOf(ElementType::F32, {32, 32}, std::vector(1024, value));
}

/// A session on a MemoryDevice.
class OnMemory : public testing::Test {
protected:
  using Loaded = std::unique_ptr<LoadedProgram>;
  using Floats = std::vector<float>;

  Loaded load(const BinaryBuilder &builder, size_t index = 0);
  /// Returns the last element of each output.
  Floats run(const Loaded &program, const std::vector<RunInput> &inputs);

  MemoryDevice *device = new MemoryDevice;
  std::shared_ptr<Session> session =
      std::make_shared<Session>(std::unique_ptr<Device>(device));
  RunInput one = {filledTile(1)};
  RunInput two = {filledTile(2)};
  RunInput three = {filledTile(3)};
};

testing::AssertionResult failsWith(const Status &status, std::string_view text);

} // namespace tilewright::test
