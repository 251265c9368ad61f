#include "runtime/execution/Lifetimes.h"

#include <algorithm>

namespace tilewright {
namespace {

std::set<uint32_t> capturedBy(const fb::CommandT &command);

/// What a block reads of the blocks around it.
std::set<uint32_t> capturedBy(const fb::BlockT &block) {
  std::set<uint32_t> values(block.results.begin(), block.results.end());
  for (size_t i = block.commands.size(); i-- > 0;) {
    const fb::CommandT &command = *block.commands[i];
    for (uint32_t output : command.outputs) {
      values.erase(output);
    }
    values.insert(command.inputs.begin(), command.inputs.end());
    values.merge(capturedBy(command));
  }
  for (uint32_t argument : block.arguments) {
    values.erase(argument);
  }
  return values;
}

std::set<uint32_t> capturedBy(const fb::CommandT &command) {
  std::set<uint32_t> values;
  for (const fb::BlockT *block : blocksOf(command)) {
    values.merge(capturedBy(*block));
  }
  return values;
}

} // namespace

Lifetimes::Lifetimes(const fb::ProgramT &program) {
  for (const auto &initializer : program.initializers) {
    // Its arguments are the program's inputs, which `main` may read too.
    const fb::BlockT &body = *initializer->body;
    Values live(body.arguments.begin(), body.arguments.end());
    live.insert(body.results.begin(), body.results.end());
    plan(body.commands, std::move(live));
  }
  Values live(program.outputs.begin(), program.outputs.end());
  for (const fb::Update &update : program.updates) {
    live.insert(update.value());
    traceUpdate(program, program.inputs[update.input()], update.value());
  }
  for (const auto &use : program.globals) {
    if (use->update >= 0) {
      live.insert(use->update);
      traceUpdate(program, use->value, use->update);
    }
  }
  plan(program.main, std::move(live));
}

void Lifetimes::plan(const Commands &commands, Values live) {
  for (size_t i = commands.size(); i-- > 0;) {
    const fb::CommandT &command = *commands[i];
    const Values captured = capturedBy(command);
    const bool isLoop = command.action.AsWhile() != nullptr;
    // A branch runs once, so it can let go of what is not read after it.
    Values kept;
    std::ranges::copy_if(
        captured, std::inserter(kept, kept.end()),
        [&](uint32_t value) { return isLoop || live.contains(value); });
    for (const fb::BlockT *block : blocksOf(command)) {
      plan(*block, kept);
    }

    Endings &here = endings[&command];
    auto use = [&](uint32_t value, std::vector<uint32_t> &ifLast) {
      if (live.insert(value).second) {
        ifLast.push_back(value);
      }
    };
    for (uint32_t value : command.outputs) {
      use(value, here.afterwards);
    }
    for (uint32_t value : captured) {
      use(value, here.afterwards);
    }
    for (uint32_t value : command.inputs) {
      use(value, isLoop ? here.onEntry : here.afterwards);
    }
  }
}

void Lifetimes::plan(const fb::BlockT &block, Values live) {
  std::vector<uint32_t> &own = blockEndings[&block] = block.arguments;
  for (uint32_t result : block.results) {
    if (live.insert(result).second) {
      own.push_back(result);
    }
  }
  plan(block.commands, std::move(live));
}

/// Follows an update back from its HostRead, through the copies that it is in.
void Lifetimes::traceUpdate(const fb::ProgramT &program, uint32_t old,
                            uint32_t update) {
  int buffer = -1;
  for (size_t i = program.main.size(); i-- > 0;) {
    const fb::CommandT &command = *program.main[i];
    const fb::DispatchT *dispatch = command.action.AsDispatch();
    if (dispatch && dispatch->may_hand_over &&
        program.values[command.outputs[0]]->buffer == buffer) {
      endings[&command].updates = old;
    } else if (!command.action.AsHostRead() || command.outputs[0] != update) {
      continue;
    }
    buffer = program.values[command.inputs[0]]->buffer;
  }
}

} // namespace tilewright
