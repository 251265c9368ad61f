#pragma once

#include "Binary.h"
#include "Program.h"

namespace tilewright {

enum class Backend { Simulator, Metalium };

/// How to open a device. The default is a simulated Wormhole that uses every
/// processor and writes no file outside the kernel cache.
class ExecutorOptions {
public:
  using LineHandler = std::function<void(std::string_view)>;

  ExecutorOptions();
  ExecutorOptions(const ExecutorOptions &other);
  ExecutorOptions &operator=(const ExecutorOptions &other);
  ~ExecutorOptions();

  ExecutorOptions &setBackend(Backend backend);
  /// The chip to simulate. A card is whatever it is.
  ExecutorOptions &setArch(Arch arch);
  /// Host threads for the simulator, up to 1024. Zero means all.
  ExecutorOptions &setThreads(unsigned threads);
  /// The longest that one dispatch may run.
  ExecutorOptions &setTimeout(double seconds);

  /// Writes each kernel to `folder`; or runs the files there, with any edits.
  /// The later call holds.
  ExecutorOptions &dumpKernels(const std::filesystem::path &folder);
  ExecutorOptions &loadKernels(const std::filesystem::path &folder);

  /// These receive the lines of DPRINT and the warnings, which otherwise go to
  /// standard output and standard error. They must not call the executor.
  ExecutorOptions &onPrint(LineHandler handler);
  ExecutorOptions &onNote(LineHandler handler);

private:
  friend class Executor;
  struct State;
  std::unique_ptr<State> state;
};

/// An open device. Copies share it, and each program loaded on it keeps it
/// open. Calls from several threads take turns; a forked child must open its
/// own. All of a process's executors on Metalium share the one card.
class Executor {
public:
  static Result<Executor> open(const ExecutorOptions &options = {});

  /// Writes a .ttsys file, with which the compiler's `system-desc-path`
  /// compiles for this very chip.
  Status saveSystemDesc(const std::filesystem::path &path) const;

  /// Checks the chip, reserves DRAM, and compiles the program's kernels. A
  /// binary of one program needs no name.
  Result<Program> load(const Binary &binary, std::string_view programName = {});

private:
  struct State;
  explicit Executor(std::shared_ptr<State> state) : state(std::move(state)) {}

  std::shared_ptr<State> state;
};

} // namespace tilewright
