#pragma once

#include "runtime/devices/DebugEnvironment.h"
#include "schema/Costs.h"

#include <algorithm>
#include <array>
#include <vector>

namespace tilewright::perf {

/// Wormhole's two NoCs and its DRAM. Every link, port and bank is a queue, and
/// a transfer ends when the slowest queue on its route has served it. Transfers
/// must be made in order of time.
class Network {
public:
  explicit Network(const FittedCosts &costs) : costs(costs) {}

  struct Timing {
    /// When the last byte has left, has arrived, and is acknowledged.
    double sent;
    double arrived;
    double acknowledged;
  };

  double readDram(unsigned noc, CoreCoord core, unsigned bank, double bytes,
                  double now);
  double readL1(unsigned noc, CoreCoord core, CoreCoord source, double bytes,
                double now);
  Timing writeDram(unsigned noc, CoreCoord core, unsigned bank, double bytes,
                   double now);
  /// To the rectangle of cores from `first` to `last`.
  Timing writeL1(unsigned noc, CoreCoord core, CoreCoord first, CoreCoord last,
                 double bytes, double now);

  /// The cycles for which the busiest queue to DRAM, and the busiest link or
  /// port, work.
  double dramCycles() const { return busiestDramQueue; }
  double nocCycles() const { return busiestQueue; }
  /// The cycles that DRAM would take, if its banks shared the work evenly.
  double leastDramCycles() const {
    double cycles = 0;
    for (const Queue &bank : banks) {
      cycles += bank.busy / kBanks;
    }
    return cycles;
  }

private:
  static constexpr int kColumns = 10;
  static constexpr int kRows = 12;
  static constexpr int kBanks = 12;

  struct Queue {
    double free = 0;
    double busy = 0;

    double serve(double now, double cycles, double &busiest) {
      busiest = std::max(busiest, busy += cycles);
      return free = std::max(free, now) + cycles;
    }
  };

  struct Router {
    Queue alongX, alongY, out, in;
  };

  /// Physical coordinates, as NoC 0 numbers them.
  struct Position {
    int x;
    int y;
  };

  /// A queue that a transfer needs, and for how long.
  struct Stage {
    Queue *queue;
    double cycles;
  };

  static Position positionOf(CoreCoord core);
  static Position positionOfBank(unsigned bank);
  static int countHops(unsigned noc, Position from, Position to);
  static double latency(unsigned noc, Position from, Position to);

  Router &router(unsigned noc, Position at) { return routers[noc][at.y][at.x]; }
  /// Makes `route` the ports and links between two places.
  void findRoute(unsigned noc, Position from, Position to, double bytes);
  void addLinks(unsigned noc, Position from, Position to, double bytes);
  /// These return when the last byte has been served.
  double carry(double now, double blocking);
  double useDram(unsigned noc, bool isRead, unsigned bank, double bytes,
                 double now);
  Timing multicast(unsigned noc, Position from, CoreCoord first, CoreCoord last,
                   double bytes, double now);

  FittedCosts costs;
  std::vector<Stage> route;
  Router routers[2][kRows][kColumns];
  std::array<Queue, kBanks> banks;
  /// By NoC.
  std::array<Queue, 2> dramReads, dramWrites;
  double busiestQueue = 0;
  double busiestDramQueue = 0;
};

} // namespace tilewright::perf
