// The replay, on traces small enough to time by hand.

#include "runtime/devices/simulator/perf/Estimate.h"
#include "runtime/devices/Trace.h"
#include "runtime/devices/simulator/include/tilewright/sim/abi.h"

#include <gtest/gtest.h>

namespace tilewright::perf {
namespace {

using enum TraceEvent::Kind;
using Events = std::vector<TraceEvent>;

/// Leaves only the documented costs.
constexpr FittedCosts kIdeal = {0, 0, 0, 0, 0, 64, 1, 0};

TraceEvent event(TraceEvent::Kind kind, uint32_t amount = 0, uint8_t unit = 0) {
  return {.kind = kind, .unit = unit, .amount = amount};
}

Events repeat(const Events &events, int count) {
  Events all;
  while (count-- > 0) {
    all.insert(all.end(), events.begin(), events.end());
  }
  return all;
}

Launch launchWith(const fb::TensixConfigT &config, uint32_t cbPages = 1) {
  Launch launch;
  launch.kernels.push_back({{}, config, {0, 0, 8, 8}, {}});
  launch.circularBuffers = {{.index = 0, .pageCount = cbPages}};
  return launch;
}

LaunchEstimate onOneCore(const Launch &launch, std::array<Events, 4> streams) {
  LaunchTrace trace;
  trace.cores.push_back({{0, 0}, std::move(streams)});
  return *estimate(launch, trace, kIdeal);
}

TEST(Estimate, TheSlowerOfMathAndUnpackSetsThePace) {
  Events product = {event(Unpack, 2048), event(Math, 1, uint8_t(TwOp::Matmul))};
  fb::TensixConfigT config;
  LaunchEstimate hifi4 = onOneCore(launchWith(config), {{{}, {}, product, {}}});
  EXPECT_EQ(hifi4.cycles, 64);
  EXPECT_EQ(hifi4.bound(), "math");

  config.math_fidelity = fb::MathFidelity::LoFi;
  LaunchEstimate lofi = onOneCore(launchWith(config), {{{}, {}, product, {}}});
  EXPECT_EQ(lofi.cycles, 32);
  EXPECT_EQ(lofi.matmulCycles, 16);
  EXPECT_EQ(lofi.bound(), "unpack");
}

TEST(Estimate, DoubleBufferingOverlapsProducerAndConsumer) {
  constexpr double kProduce = 130, kConsume = 200;
  std::array<Events, 4> streams;
  streams[CoreTrace::Noc0] =
      repeat({event(ReserveBack, 1), event(Instructions, kProduce),
              event(PushBack, 1)},
             10);
  streams[CoreTrace::Math] = repeat(
      {event(WaitFront, 1), event(Sfpu, kConsume), event(PopFront, 1)}, 10);
  EXPECT_EQ(onOneCore(launchWith({}, 1), streams).cycles,
            10 * (kProduce + kConsume));
  EXPECT_EQ(onOneCore(launchWith({}, 2), streams).cycles,
            kProduce + 10 * kConsume);
}

TEST(Estimate, PackingOverlapsMathUnlessDstIsWhole) {
  std::array<Events, 4> streams;
  streams[CoreTrace::Math] =
      repeat({event(DstAcquire), event(Sfpu, 100), event(DstCommit)}, 10);
  streams[CoreTrace::Pack] =
      repeat({event(DstWait), event(Pack, 4096), event(DstRelease)}, 10);
  fb::TensixConfigT config;
  EXPECT_EQ(onOneCore(launchWith(config), streams).cycles, 10 * 100 + 64);
  config.dst_full_sync_en = true;
  EXPECT_EQ(onOneCore(launchWith(config), streams).cycles, 10 * (100 + 64));
}

TEST(Estimate, ASemaphoreWaitLastsUntilTheSignalArrives) {
  LaunchTrace trace;
  trace.cores.push_back(
      {{0, 0},
       {{{event(Instructions, 1000), {SemaphoreIncrement, 1, 2, 2, 1}}}}});
  trace.cores.push_back({{2, 0}, {{{event(SemaphoreWait, 1)}}}});
  EXPECT_NEAR(estimate({}, trace, kIdeal)->cycles,
              1000 + 2 * kHopCycles + 2 * kEndpointCycles, 2);

  trace.cores.erase(trace.cores.begin());
  EXPECT_EQ(estimate({}, trace).status().kind(), ErrorKind::Unsupported);
}

/// Bytes per cycle, which is GB/s, with every core streaming tiles.
double dramRate(unsigned noc, TraceEvent::Kind kind) {
  constexpr uint32_t kTiles = 120;
  LaunchTrace trace;
  for (uint32_t core = 0; core < 64; ++core) {
    trace.cores.push_back({{core % 8, core / 8}, {}});
    Events &events = trace.cores.back().streams[noc];
    for (uint32_t tile = 0; tile < kTiles; ++tile) {
      events.push_back(event(kind, 2048, (core + tile) % 12));
    }
    events.push_back(event(kind == DramRead ? ReadBarrier : WriteBarrier));
  }
  return 64 * kTiles * 2048 / estimate({}, trace, kIdeal)->cycles;
}

TEST(Estimate, DramReachesTheRatesThatTheVendorMeasured) {
  EXPECT_NEAR(dramRate(0, DramRead), 195, 5);
  EXPECT_NEAR(dramRate(1, DramRead), 80, 5);
  EXPECT_NEAR(dramRate(0, DramWrite), 55, 5);
  EXPECT_NEAR(dramRate(1, DramWrite), 145, 5);
}

} // namespace
} // namespace tilewright::perf
