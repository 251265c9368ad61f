// Builds launches from short kernels, and runs them through the Device.
#pragma once

#include "runtime/devices/Device.h"

#include <gtest/gtest.h>

#include <bit>

namespace tilewright::test {

using Format = fb::DataFormat;
using Words = std::vector<uint32_t>;

constexpr Format kBf16 = Format::Float16_b;
constexpr Format kF32 = Format::Float32;

constexpr uint32_t kL1Base = 0x20000;
constexpr uint32_t kDramBase = 0x1000;

/// A data-movement kernel around `body`, which starts on line 3.
KernelLaunch mover(int noc, const std::string &body,
                   fb::CoreRange cores = {0, 0, 1, 1}, Words arguments = {});
/// A compute kernel around `body`, which starts on line 13.
KernelLaunch compute(const std::string &body, fb::TensixConfigT config = {});

/// One DST section, whose slot 0 goes to `cb`.
std::string section(const std::string &math, int cb = 16);

/// Adds a CB of tiles after the launch's others.
CircularBufferLaunch &addCb(Launch &launch, uint32_t index, uint32_t pages,
                            Format format = Format::Float16_b);

fb::TensixConfigT wideDst(std::initializer_list<uint32_t> directCbs = {});

/// Tiles one after another, each row-major with a word for each element. A
/// float of any format is its f32 bits.
struct Tiles {
  Format format;
  Words words;

  static Tiles of(Format format, uint32_t count,
                  const std::function<float(uint32_t)> &value);
  float operator[](size_t i) const { return std::bit_cast<float>(words.at(i)); }
};

/// A compute kernel, fed by CBs 0, 1 and so on, and drained from CB 16.
struct Pipeline {
  KernelLaunch kernel;
  std::vector<Tiles> inputs;
  Format outputFormat = Format::Float32;
  uint32_t outputTiles = 1;
  /// CB 24, of one tile.
  std::optional<Format> intermediate = std::nullopt;
  /// As in Launch.
  bool generatesOnlyBf16 = false;
};

/// A launch that must fail. The text `/*!*/` marks the line to be named.
struct Broken {
  Launch launch;
  /// What follows `file:line: `.
  std::string message;
};

class Rig {
public:
  explicit Rig(DeviceOptions options = {},
               decltype(&openSimulator) open = openSimulator);

  /// Prepares and runs.
  Status run(Launch launch);
  /// These compile all their kernels together.
  std::vector<Tiles> run(const std::vector<Pipeline> &pipelines);
  void expectFaults(const std::vector<Broken> &cases);

  void write(const DeviceBuffer &buffer, const Words &words);
  Words read(const DeviceBuffer &buffer);

  /// Receives the events of the last launch.
  LaunchTrace *trace = nullptr;
  std::vector<std::string> printed;
  std::vector<std::string> notes;
  std::unique_ptr<Device> device;
};

testing::AssertionResult succeeds(const Status &status);
testing::AssertionResult contains(const std::string &text,
                                  const std::string &part);

} // namespace tilewright::test
