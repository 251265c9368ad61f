#include "runtime/devices/simulator/perf/Network.h"

namespace tilewright::perf {
namespace {

/// Each NoC is a one-way torus: NoC 0 counts up, and NoC 1 down.
int step(unsigned noc, int at, int size) {
  return (at + (noc == 0 ? 1 : size - 1)) % size;
}

int distance(unsigned noc, int from, int to, int size) {
  return ((noc == 0 ? to - from : from - to) + size) % size;
}

} // namespace

Network::Position Network::positionOf(CoreCoord core) {
  // Columns 0 and 5 hold DRAM, and rows 0 and 6 Ethernet.
  return {int(core.x) + (core.x < 4 ? 1 : 2),
          int(core.y) + (core.y < 5 ? 1 : 2)};
}

Network::Position Network::positionOfBank(unsigned bank) {
  constexpr int kBankRows[kBanks] = {11, 1, 5, 7, 1, 11, 2, 9, 8, 3, 5, 7};
  return {bank < 4 ? 0 : 5, kBankRows[bank]};
}

double Network::latency(unsigned noc, Position from, Position to) {
  int hops = distance(noc, from.x, to.x, kColumns) +
             distance(noc, from.y, to.y, kRows);
  return hops * kHopCycles + 2 * kEndpointCycles;
}

double Network::carry(unsigned noc, Position from, Position to, double bytes,
                      double now, double sourceBytesPerCycle) {
  double done =
      std::max(use(router(noc, from).out, now, bytes / sourceBytesPerCycle),
               use(router(noc, to).in, now, bytes / kPortBytesPerCycle));
  for (Position at = from; at.x != to.x || at.y != to.y;) {
    // NoC 0 finishes x first, and NoC 1 y.
    bool alongX = noc == 0 ? at.x != to.x : at.y == to.y;
    Router &here = router(noc, at);
    done = std::max(done, use(alongX ? here.alongX : here.alongY, now,
                              bytes / kLinkBytesPerCycle));
    at = alongX ? Position{step(noc, at.x, kColumns), at.y}
                : Position{at.x, step(noc, at.y, kRows)};
  }
  return done;
}

double Network::useDram(unsigned noc, bool isRead, Position core, unsigned bank,
                        double bytes, double now) {
  auto through = [&](Queue &queue, double bytesPerCycle) {
    return queue.serve(now, bytes / bytesPerCycle, busiestDramQueue);
  };
  return std::max(
      {through(banks[bank], kDramBankBytesPerCycle),
       through(router(noc, core).dram, kCoreDramBytesPerCycle),
       isRead ? through(dramReads[noc], kDramReadBytesPerCycle[noc])
              : through(dramWrites[noc], kDramWriteBytesPerCycle[noc])});
}

double Network::readDram(unsigned noc, CoreCoord core, unsigned bank,
                         double bytes, double now) {
  Position here = positionOf(core), there = positionOfBank(bank);
  return std::max(useDram(noc, /*isRead=*/true, here, bank, bytes, now),
                  carry(noc, there, here, bytes, now)) +
         latency(noc, here, there) + costs.dramLatencyCycles +
         latency(noc, there, here);
}

double Network::readL1(unsigned noc, CoreCoord core, CoreCoord source,
                       double bytes, double now) {
  Position here = positionOf(core), there = positionOf(source);
  return carry(noc, there, here, bytes, now) + latency(noc, here, there) +
         latency(noc, there, here);
}

Network::Timing Network::writeDram(unsigned noc, CoreCoord core, unsigned bank,
                                   double bytes, double now) {
  Position here = positionOf(core), there = positionOfBank(bank);
  double sent = std::max(useDram(noc, /*isRead=*/false, here, bank, bytes, now),
                         carry(noc, here, there, bytes, now));
  double arrived = sent + latency(noc, here, there) + costs.dramLatencyCycles;
  return {sent, arrived, arrived + latency(noc, there, here)};
}

Network::Timing Network::writeL1(unsigned noc, CoreCoord core, CoreCoord first,
                                 CoreCoord last, double bytes, double now) {
  // A multicast is charged the route to its farthest corner.
  Position here = positionOf(core), there = positionOf(noc == 0 ? last : first);
  double sent =
      carry(noc, here, there, bytes, now,
            first == last ? kPortBytesPerCycle : costs.multicastBytesPerCycle);
  double arrived = sent + latency(noc, here, there);
  return {sent, arrived, arrived + latency(noc, there, here)};
}

} // namespace tilewright::perf
