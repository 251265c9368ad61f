#pragma once

#include "runtime/support/Files.h"
#include "schema/Container.h"
#include "schema/program_generated.h"

namespace tilewright {

/// A .ttm or .ttnn file, in the newest format whatever it was stored in, with
/// every index, address and size in it checked.
/// Copies share the contents.
class CheckedBinary {
public:
  static Result<CheckedBinary> parse(SharedBytes file);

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
  std::vector<std::string> programNames() const;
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

  explicit CheckedBinary(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

} // namespace tilewright
