#pragma once

#include "ProgramInfo.h"

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <vector>

namespace tilewright {

enum class Arch { WormholeB0, Blackhole };

/// `wormhole_b0` or `blackhole`.
std::string_view archName(Arch arch);

/// The chip of a .ttsys file, as JSON.
Result<std::string> describeSystemDesc(const std::filesystem::path &path);

/// A compiled model, as a .ttm or .ttnn file holds it. Copies share it.
class Binary {
public:
  /// A binary holds code, so load only those that you trust. Neither the file
  /// nor the bytes are needed afterwards.
  static Result<Binary> load(const std::filesystem::path &path);
  static Result<Binary> parse(std::span<const std::byte> file);

  /// These run $TILEWRIGHT_COMPILER, or else the ttmlir-compile installed with
  /// this library. Options are as in `cpu-fallback=all`.
  static Result<Binary>
  compileFile(const std::filesystem::path &path,
              const std::vector<std::string> &options = {});
  static Result<Binary>
  compileText(std::string_view text,
              const std::vector<std::string> &options = {});

  /// As `compileText`, but it keeps the binary in the user's cache, for any
  /// process to find. It would not see a change to a file that the text names.
  static Result<Binary>
  compileCached(std::string_view text,
                const std::vector<std::string> &options = {});

  /// The chip that it was compiled for.
  Arch arch() const;

  /// The model's public functions.
  std::vector<std::string> programNames() const;
  /// `index` must be below the number of names.
  ProgramInfo program(size_t index) const;

  /// What `ttrt read` shows of it: `version`, `system_desc`, `inputs`,
  /// `outputs` or `op_stats` as JSON, or `mlir` or `cpp` as text.
  Result<std::string> describe(std::string_view section) const;

  /// Fails, with the differences, unless it suits the chip of a .ttsys file.
  Status checkSuits(const std::filesystem::path &systemDesc) const;

  /// The compiler's warnings and remarks. Empty for a binary that was loaded.
  const std::string &diagnostics() const;

private:
  friend struct Internals;
  struct State;
  explicit Binary(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

} // namespace tilewright
