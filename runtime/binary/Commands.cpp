#include "runtime/binary/Commands.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright {

std::string describeSourceOps(const fb::CommandT &command) {
  std::vector<std::string> ops;
  for (const auto &op : command.source_ops) {
    ops.push_back(op->location.empty() ? op->name
                                       : op->name + " at " + op->location);
  }
  return fmt::format("{}", fmt::join(ops, ", "));
}

std::string commandName(const fb::ProgramT &program,
                        const fb::CommandT &command) {
  return command.outputs.empty() ? "%none"
                                 : program.values[command.outputs[0]]->name;
}

std::string describeCommand(const fb::ProgramT &program,
                            const fb::CommandT &command) {
  std::string text;
  if (command.action.AsHostWrite()) {
    uint32_t source = command.inputs[0];
    auto input = std::ranges::find(program.inputs, source);
    const fb::ValueT &value = *program.values[source];
    text = "writing " +
           (input != program.inputs.end()
                ? describeInput(program, input - program.inputs.begin())
                : (value.constant >= 0 ? "constant " : "") + value.name);
  } else if (command.action.AsRepack()) {
    text = "repacking " + program.values[command.inputs[0]]->name;
  } else if (command.action.AsHostRead()) {
    text = "reading " + program.values[command.inputs[0]]->name;
  } else {
    text = (command.action.AsCpuCall() ? "CPU call " : "dispatch ") +
           commandName(program, command);
  }
  return command.source_ops.empty()
             ? text
             : fmt::format("{} ({})", text, describeSourceOps(command));
}

std::string describeInput(const fb::ProgramT &program, size_t position) {
  const std::string &name = program.values[program.inputs[position]]->name;
  return name.empty() ? fmt::format("input {}", position)
                      : fmt::format("input {} ({})", position, name);
}

std::vector<const fb::CommandT *> allCommands(const fb::ProgramT &program) {
  std::vector<const fb::CommandT *> commands;
  for (const auto *list : {&program.init, &program.main}) {
    for (const auto &command : *list) {
      commands.push_back(command.get());
    }
  }
  return commands;
}

} // namespace tilewright
