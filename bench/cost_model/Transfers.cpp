// Cycles from a kernel's first request to the end of its barrier. They are from
// tests/tt_metal/tt_metal/data_movement/noc_estimator/noc_latencies.yaml of
// tenstorrent/tt-metal, at commit 1fc91107.

#include "bench/cost_model/Script.h"

namespace tilewright::perf {
namespace {

using enum TraceEvent::Kind;

constexpr uint32_t kSizes[] = {64, 512, 2048, 8192};

enum class Pattern : uint8_t {
  /// With the next core, or with one in the next row and column.
  Beside,
  Diagonal,
  OneBank,
  AllBanks,
  /// To a square of cores, from its first or from the next beside it.
  Loopback,
  Multicast,
  /// Every core of a square, with each of them in turn.
  AllPairs,
};

struct Row {
  std::string_view kind;
  TraceEvent::Kind request;
  Pattern pattern;
  uint32_t side;
  /// For each peer.
  uint32_t requests;
  /// By size. For several cores, that of the median one.
  double cycles[std::size(kSizes)];
};

constexpr std::string_view kL1 = "L1 transfer", kDram = "DRAM transfer",
                           kMulticast = "Multicast",
                           kWrites = "All-to-all writes",
                           kReads = "All-to-all reads";
using enum Pattern;

// clang-format off
constexpr Row kRows[] = {
  {kL1, L1Read,  Diagonal, 1,  1, { 293,  309,  366,   589}},
  {kL1, L1Read,  Beside,   1,  1, { 205,  221,  286,   501}},
  {kL1, L1Read,  Beside,   1,  4, { 263,  287,  512,  1351}},
  {kL1, L1Read,  Diagonal, 1, 16, { 587,  603, 1468,  4883}},
  {kL1, L1Write, Beside,   1,  1, { 206,  221,  278,   529}},
  {kL1, L1Write, Diagonal, 1,  4, { 361,  385,  640,  1459}},
  {kL1, L1Write, Diagonal, 1, 16, { 624,  649, 1459,  4601}},
  {kL1, L1Write, Diagonal, 1, 64, {1682, 1697, 4650, 17232}},
  {kDram, DramRead,  OneBank,  1,  1, { 381,  405,  470,   893}},
  {kDram, DramRead,  OneBank,  1,  4, { 441,  472,  737,  1888}},
  {kDram, DramRead,  OneBank,  1, 16, { 708,  724, 1901,  6236}},
  {kDram, DramRead,  AllBanks, 1,  4, { 516,  532,  605,  1372}},
  {kDram, DramRead,  AllBanks, 1, 16, { 876,  900, 1405,  4516}},
  {kDram, DramRead,  AllBanks, 1, 64, {2603, 2628, 4589, 17172}},
  {kDram, DramWrite, OneBank,  1,  1, { 426,  438,  511,   756}},
  {kDram, DramWrite, OneBank,  1,  4, { 588,  561,  764,  1953}},
  {kMulticast, L1Write, Loopback,  2,  1, { 323,  351,  410,  654}},
  {kMulticast, L1Write, Loopback,  8,  1, { 591,  608,  673,  918}},
  {kMulticast, L1Write, Loopback,  5,  4, {1009, 1080, 1349, 2224}},
  {kMulticast, L1Write, Multicast, 3,  4, {1007, 1069, 1298, 2147}},
  {kMulticast, L1Write, Multicast, 5,  1, { 538,  553,  622,  858}},
  {kMulticast, L1Write, Loopback,  3, 16, {1436, 1681, 2598, 5899}},
  {kMulticast, L1Write, Loopback,  8, 16, {4756, 4993, 5853, 9154}},
  {kMulticast, L1Write, Multicast, 2, 16, {2957, 3196, 4016, 7204}},
  {kWrites, L1Write, AllPairs, 2, 4, {  608,   719,   2177,  10428}},
  {kWrites, L1Write, AllPairs, 3, 4, { 1182,  2278,   7090,  30343}},
  {kWrites, L1Write, AllPairs, 5, 1, { 1177,  2781,   9923,  42219}},
  {kWrites, L1Write, AllPairs, 5, 4, { 3297, 10781,  41296, 166026}},
  {kWrites, L1Write, AllPairs, 8, 4, {10709, 39256, 154966, 630502}},
  {kWrites, L1Write, AllPairs, 8, 1, { 3190,  9724,  38708, 158959}},
  {kReads,  L1Read,  AllPairs, 3, 1, {  511,   545,   1305,    4744}},
  {kReads,  L1Read,  AllPairs, 3, 4, { 1188,  1622,   4984,   23669}},
  {kReads,  L1Read,  AllPairs, 5, 4, { 3695, 12778,  41397,  259817}},
  {kReads,  L1Read,  AllPairs, 5, 1, { 1094,  2035,   7289,   37427}},
  {kReads,  L1Read,  AllPairs, 8, 4, {15032, 135139, 549075, 2266310}},
  {kReads,  L1Read,  AllPairs, 8, 1, { 3157, 29884, 106471,  406844}},
};
// clang-format on

constexpr std::string_view kPatternNames[] = {
    "beside",   "diagonal",  "one bank", "all banks",
    "loopback", "multicast", "all pairs"};

uint8_t inSquare(uint32_t number, uint32_t side) {
  return number / side * kSide + number % side;
}

void request(CoreScript &core, const Row &row, uint32_t bytes, uint32_t i) {
  auto between = [&](uint8_t first, uint8_t last) {
    core.add(0, row.request, 0, bytes, 0, first, last);
  };
  uint8_t peer = row.pattern == Beside ? 1
                 : row.pattern == Diagonal
                     ? kSide + 1
                     : inSquare(i / row.requests, row.side);
  switch (row.pattern) {
  case OneBank:
    return core.add(0, row.request, 0, bytes);
  case AllBanks:
    return core.move(0, row.request, i, bytes);
  case Loopback:
  case Multicast:
    return between(0, inSquare(row.side * row.side - 1, row.side));
  default:
    return between(peer, peer);
  }
}

Script write(const Row &row, uint32_t bytes) {
  Script script;
  uint32_t cores = row.pattern == AllPairs ? row.side * row.side : 1;
  for (uint32_t number = 0; number < cores; ++number) {
    CoreScript core = script.core(
        row.pattern == Multicast ? row.side : inSquare(number, row.side));
    for (uint32_t i = 0; i < cores * row.requests; ++i) {
      request(core, row, bytes, i);
    }
    core.add(0, ReadBarrier);
    core.add(0, WriteBarrier);
  }
  return script;
}

double findMedian(const LaunchEstimate &launch) {
  std::vector<double> cycles;
  cycles.reserve(launch.cores.size());
  for (const CoreEstimate &core : launch.cores) {
    cycles.push_back(core.threads[0].busyCycles);
  }
  std::ranges::sort(cycles);
  return cycles[cycles.size() / 2];
}

} // namespace

void addTransfers(Timings &timings) {
  for (size_t i = 0; i < std::size(kRows); ++i) {
    const Row &row = kRows[i];
    for (size_t j = 0; j < std::size(kSizes); ++j) {
      bool reads = row.request == L1Read || row.request == DramRead;
      // Nothing in the model could follow the reads of a whole grid.
      timings.push_back(
          {row.kind,
           fmt::format("{} {} of {} B, {}, side {}", row.requests,
                       reads ? "reads" : "writes", kSizes[j],
                       kPatternNames[size_t(row.pattern)], row.side),
           row.cycles[j], i % 2 == 0 && row.kind != kReads,
           [script = write(row, kSizes[j])](const FittedCosts &costs) {
             return findMedian(script.run(costs));
           }});
    }
  }
}

} // namespace tilewright::perf
