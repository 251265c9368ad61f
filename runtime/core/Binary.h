#pragma once

#include "runtime/core/Files.h"
#include "schema/program_generated.h"

namespace tilewright {

/// A .ttm or .ttnn file, with every index, address and size in it checked.
/// Copies share the contents. It holds code, so load only files that you trust.
class Binary {
public:
  static Result<Binary> load(const std::filesystem::path &path);
  static Result<Binary> parse(SharedBytes file);

  const Container &container() const { return state->container; }
  const fb::BinaryT &contents() const { return state->contents; }

  /// The chip that it was compiled for.
  const fb::ChipDescT &chip() const {
    return *contents().system_desc->chips.front();
  }

  size_t programCount() const { return contents().programs.size(); }
  const fb::ProgramT &program(size_t index) const {
    return *contents().programs[index];
  }
  Result<size_t> findProgram(std::string_view name) const;

  SharedBytes blob(const fb::Blob &blob) const {
    return {container().payload.subspan(blob.offset(), blob.size()), state};
  }

private:
  struct State {
    SharedBytes file;
    Container container;
    fb::BinaryT contents;
  };

  explicit Binary(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

/// Fails, naming each difference, unless code for `wanted` runs on `actual`.
/// Code for part of a chip's grid does.
Status checkChipMatches(const fb::ChipDescT &wanted,
                        const fb::ChipDescT &actual);

/// As in `ttir.add at model.mlir:3:10`, for each of a command's source ops.
std::string describeSourceOps(const fb::CommandT &command);

/// The SSA name that stands for a command: that of its first output.
std::string commandName(const fb::ProgramT &program,
                        const fb::CommandT &command);

/// As in `dispatch %5 (ttir.add at model.mlir:3:10)`.
std::string describeCommand(const fb::ProgramT &program,
                            const fb::CommandT &command);

/// As in `input 1 (weight)`.
std::string describeInput(const fb::ProgramT &program, size_t position);

/// The commands of `init`, and then those of `main`.
std::vector<const fb::CommandT *> allCommands(const fb::ProgramT &program);

} // namespace tilewright
