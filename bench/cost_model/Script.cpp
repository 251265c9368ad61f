#include "bench/cost_model/Script.h"

namespace tilewright::perf {

using enum TraceEvent::Kind;

void CoreScript::move(size_t noc, Kind kind, uint32_t page, uint32_t bytes) {
  // Small requests are published at 36 cycles each, and 25 to a fixed address.
  constexpr uint32_t kAddressCycles = 11;
  add(noc, Instructions, 0, kAddressCycles);
  add(noc, kind, page % kBanks, bytes);
}

void CoreScript::read(size_t noc, uint8_t cb, uint32_t first, uint32_t count,
                      uint32_t bytes, uint32_t stride) {
  add(noc, ReserveBack, cb, count);
  for (uint32_t i = 0; i < count; ++i) {
    move(noc, DramRead, first + i * stride, bytes);
  }
  add(noc, ReadBarrier);
  add(noc, PushBack, cb, count);
}

void CoreScript::write(size_t noc, uint8_t cb, uint32_t first, uint32_t count,
                       Kind barrier, uint32_t bytes) {
  add(noc, WaitFront, cb, count);
  for (uint32_t i = 0; i < count; ++i) {
    move(noc, DramWrite, first + i, bytes);
  }
  add(noc, barrier);
  add(noc, PopFront, cb, count);
}

void CoreScript::store(size_t noc, uint32_t count) {
  // The loop adds a step and a branch.
  add(noc, Instructions, 0, count * (kStoreCycles + 2));
}

void CoreScript::send(size_t noc, uint32_t address, uint32_t bytes,
                      uint8_t first, uint8_t last, uint32_t receivers) {
  add(noc, SemaphoreWait, 0, receivers, address);
  add(noc, SemaphoreSet, 0, 0, address);
  add(noc, L1Write, 0, bytes, 0, first, last);
  add(noc, SemaphoreSignal, 0, 1, address + 1, first, last);
}

void CoreScript::receive(size_t noc, uint32_t address, uint8_t sender) {
  add(noc, SemaphoreSet, 0, 0, address + 1);
  add(noc, SemaphoreIncrement, 1, 1, address, sender, sender);
  add(noc, SemaphoreWait, 0, 1, address + 1);
}

void CoreScript::math(TwOp op, uint32_t tiles, uint32_t unpackedBytes) {
  add(kMath, Unpack, 0, unpackedBytes);
  add(kMath, Math, uint8_t(op), tiles);
}

void CoreScript::pack(uint8_t cb, uint32_t tiles, uint32_t bytes) {
  add(kMath, DstCommit);
  add(kPack, ReserveBack, cb, tiles);
  add(kPack, DstWait);
  add(kPack, Pack, 0, tiles * bytes);
  add(kPack, DstRelease);
  add(kPack, PushBack, cb, tiles);
}

Script::Script(std::vector<uint32_t> buffers, fb::MathFidelity fidelity) {
  fb::TensixConfigT config;
  config.math_fidelity = fidelity;
  launch.kernels.push_back({{}, config, {0, 0, kSide, kSide}, {}});
  for (uint32_t index = 0; index < buffers.size(); ++index) {
    launch.circularBuffers.push_back(
        {.index = index, .pageCount = buffers[index]});
  }
}

CoreScript Script::core(uint32_t index) {
  trace.cores.emplace_back().core = {index % kSide, index / kSide};
  return CoreScript(trace.cores.back());
}

LaunchEstimate Script::run(const FittedCosts &costs) const {
  return *estimate(launch, trace, costs);
}

} // namespace tilewright::perf
