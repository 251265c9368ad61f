// When a run lets go of its tensors. That frees their pages, or lets a dispatch
// update those in place.
#pragma once

#include "runtime/binary/Commands.h"

#include <set>
#include <unordered_map>

namespace tilewright {

class Lifetimes {
public:
  explicit Lifetimes(const fb::ProgramT &program);

  struct Endings {
    /// The inputs of a loop that only its first iteration needs.
    std::vector<uint32_t> onEntry;
    std::vector<uint32_t> afterwards;
    /// For a copy that may hand over its input: the input or global, if any,
    /// whose update the copy goes on to hold.
    std::optional<uint32_t> updates;
  };
  const Endings &operator[](const fb::CommandT &command) const {
    return endings.at(&command);
  }

  /// Those of a block's arguments and results that are its own.
  const std::vector<uint32_t> &endingWith(const fb::BlockT &block) const {
    return blockEndings.at(&block);
  }

private:
  using Values = std::set<uint32_t>;

  /// `live` is what is read after the commands.
  void plan(const Commands &commands, Values live);
  void plan(const fb::BlockT &block, Values live);
  void traceUpdate(const fb::ProgramT &program, uint32_t old, uint32_t update);

  std::unordered_map<const fb::CommandT *, Endings> endings;
  std::unordered_map<const fb::BlockT *, std::vector<uint32_t>> blockEndings;
};

} // namespace tilewright
