#include "runtime/api/State.h"

namespace tilewright {
namespace {

struct Started {
  std::mutex mutex;
  /// By their states.
  std::map<const void *, Recording> recordings;
};

Started &started() {
  // Never destroyed, as a user's own static may outlive it.
  static Started &all = *new Started;
  return all;
}

Result<Profiles> profilesOf(const Recording &recording) {
  auto &state = Internals::of(recording);
  if (!state.modelsTime) {
    return Status(ErrorKind::InvalidInput,
                  "the recording was not asked to model time");
  }
  std::lock_guard lock(state.mutex);
  if (state.profiles.empty()) {
    return Status(ErrorKind::InvalidInput, "the recording holds no run");
  }
  return state.profiles;
}

Status writeProfiles(const Recording &recording,
                     const std::filesystem::path &path,
                     std::string (*render)(const Profiles &)) {
  return withoutExceptions([&]() -> Status {
    TW_TRY_VALUE(profiles, profilesOf(recording));
    return writeFile(path, asBytes(render(profiles)));
  });
}

} // namespace

std::vector<Recording> activeRecordings() {
  std::lock_guard lock(started().mutex);
  std::vector<Recording> active;
  for (const auto &[state, recording] : started().recordings) {
    active.push_back(recording);
  }
  return active;
}

Recording::Recording(bool modelsTime)
    : state(std::make_shared<State>(modelsTime)) {}

void Recording::start() {
  std::lock_guard lock(started().mutex);
  started().recordings.emplace(state.get(), *this);
}

void Recording::stop() {
  std::lock_guard lock(started().mutex);
  started().recordings.erase(state.get());
}

size_t Recording::runCount() const {
  std::lock_guard lock(state->mutex);
  return state->runs.size();
}

std::shared_ptr<const RunStatistics> Recording::statistics(size_t run) const {
  std::lock_guard lock(state->mutex);
  return std::make_shared<RunStatistics>(state->runs[run]);
}

Result<std::map<std::string, double>> Recording::cyclesByModule() const {
  TW_TRY_VALUE(profiles, profilesOf(*this));
  return tilewright::cyclesByModule(profiles);
}

Result<std::string> Recording::summarize(size_t run) const {
  TW_TRY_VALUE(profiles, profilesOf(*this));
  return formatProfile(*profiles[run]);
}

Status Recording::writeReport(const std::filesystem::path &path) const {
  return writeProfiles(*this, path, toHtmlReport);
}

Status Recording::writeTrace(const std::filesystem::path &path) const {
  return writeProfiles(*this, path, toPerfettoTrace);
}

} // namespace tilewright
