#pragma once

#include "Program.h"

#include <filesystem>
#include <map>

namespace tilewright {

/// Notes every run in this process that succeeds between `start` and `stop`,
/// whatever its executor or thread. Copies share it.
class Recording {
public:
  /// With `modelsTime`, each run is also priced by the cost model, and fails
  /// unless it is on a simulated Wormhole.
  explicit Recording(bool modelsTime);

  /// It can be started again, and then adds to what it has.
  void start();
  void stop();

  size_t runCount() const;
  /// Here and below, `run` must be below the count.
  std::shared_ptr<const RunStatistics> statistics(size_t run) const;

  /// These need modelled times. The cycles of all runs, by the name that a
  /// front end gave each dispatch's main op, which is its module's path.
  Result<std::map<std::string, double>> cyclesByModule() const;
  /// A table of a run's slowest dispatches; a page
  /// that needs no other file; and a trace for Perfetto.
  Result<std::string> summarize(size_t run) const;
  Status writeReport(const std::filesystem::path &path) const;
  Status writeTrace(const std::filesystem::path &path) const;

private:
  friend struct Internals;
  struct State;
  std::shared_ptr<State> state;
};

} // namespace tilewright
