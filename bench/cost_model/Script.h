#pragma once

#include "bench/cost_model/Published.h"
#include "runtime/devices/Trace.h"
#include "runtime/devices/simulator/include/tilewright/sim/abi.h"

namespace tilewright::perf {

constexpr uint32_t kSide = 8;
constexpr uint32_t kBanks = 12;
constexpr uint32_t kBf16Tile = 2048;
constexpr uint32_t kF32Tile = 4096;

/// Writes the events of one core's threads.
class CoreScript {
public:
  using Kind = TraceEvent::Kind;
  static constexpr size_t kMath = CoreTrace::Math, kPack = CoreTrace::Pack;

  explicit CoreScript(CoreTrace &trace) : trace(trace) {}

  void add(size_t stream, Kind kind, uint8_t unit = 0, uint32_t amount = 0,
           uint32_t address = 0, uint8_t first = 0, uint8_t last = 0) {
    trace.streams[stream].push_back({kind, unit, first, last, amount, address});
  }

  /// Starts to read or write a page of an interleaved tensor.
  void move(size_t noc, Kind kind, uint32_t page, uint32_t bytes);
  /// Reads pages that are `stride` apart into a circular buffer.
  void read(size_t noc, uint8_t cb, uint32_t first, uint32_t count,
            uint32_t bytes = kBf16Tile, uint32_t stride = 1);
  /// Writes pages from one, and waits with `barrier`.
  void write(size_t noc, uint8_t cb, uint32_t first, uint32_t count,
             Kind barrier, uint32_t bytes = kBf16Tile);
  /// Stores to L1 in a loop.
  void store(size_t noc, uint32_t count);

  /// The two sides of a multicast, with a pair of semaphores at `address`.
  void send(size_t noc, uint32_t address, uint32_t bytes, uint8_t first,
            uint8_t last, uint32_t receivers);
  void receive(size_t noc, uint32_t address, uint8_t sender);

  /// Tiles, or tile products, with the bytes that are unpacked for them.
  void math(TwOp op, uint32_t tiles, uint32_t unpackedBytes);
  /// Hands DST to the packer, which fills a circular buffer.
  void pack(uint8_t cb, uint32_t tiles, uint32_t bytes = kBf16Tile);

private:
  CoreTrace &trace;
};

/// One launch.
class Script {
public:
  /// The circular buffers' sizes are by index, in pages.
  explicit Script(std::vector<uint32_t> buffers = {},
                  fb::MathFidelity fidelity = fb::MathFidelity::HiFi4);

  /// Adds a core, by its row-major index. Finish it before adding the next.
  CoreScript core(uint32_t index);
  LaunchEstimate run(const FittedCosts &costs) const;

private:
  Launch launch;
  LaunchTrace trace;
};

} // namespace tilewright::perf
