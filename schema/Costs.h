// What things cost on a Wormhole, in cycles. docs/performance.md has the
// sources, and the model's error.
#pragma once

namespace tilewright::perf {

constexpr double kClockHz = 1e9;

// Documented or measured by the vendor.
constexpr double kMatmulPhaseCycles = 16;
constexpr double kElementwisePhaseCycles = 8;
constexpr double kUnpackBytesPerCycle = 64;
constexpr double kPackBytesPerCycle = 64;
constexpr double kLinkBytesPerCycle = 32;
constexpr double kPortBytesPerCycle = 30;
constexpr double kDramBankBytesPerCycle = 267.0 / 12;
constexpr double kCoreDramBytesPerCycle = 22;
/// All cores together, by NoC, unless they are placed beside their banks. Links
/// alone explain only part of these, as packets also block one another.
constexpr double kDramReadBytesPerCycle[] = {195, 80};
constexpr double kDramWriteBytesPerCycle[] = {55, 145};
constexpr double kHopCycles = 9;
constexpr double kEndpointCycles = 5;
constexpr double kRequestCycles = 25;
constexpr double kStoreCycles = 5;

// Assumed, as the published results say nothing about them.
constexpr double kConfigureCycles = 30;
constexpr double kLoopCycles = 13;

/// Fitted to published matmul results by `build/bench/fit-cost-model`. They are
/// frozen: never adjust one to make generated code look better.
struct FittedCosts {
  double launchCycles = 4000;
  /// One CB, DST or semaphore call.
  double callCycles = 41.95;
  double dramLatencyCycles = 100;
  double multicastBytesPerCycle = 16.17;
  double matmulUnpackBytesPerCycle = 34;
  /// The matrix unit takes its ideal time, times this, plus a cost per tile.
  double mathScale = 1.094;
  double mathTileCycles = 1.25;
};

} // namespace tilewright::perf
