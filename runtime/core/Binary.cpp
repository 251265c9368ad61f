#include "runtime/core/Binary.h"

#include "runtime/core/Validation.h"
#include "schema/Chips.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright {
namespace {

/// The verifier checks that a vector is aligned for its length, but not for
/// elements that are wider.
bool wideVectorsAreAligned(const fb::Binary &binary) {
  auto isAligned = [](const auto *vector) {
    return !vector ||
           reinterpret_cast<uintptr_t>(vector->Data()) % sizeof(uint64_t) ==
               0 ||
           vector->size() == 0;
  };
  bool aligned = isAligned(binary.constants());
  for (const fb::Program *program : *binary.programs()) {
    for (const fb::Value *value : *program->values()) {
      const fb::Layout *layout = value->layout();
      aligned &= isAligned(value->shape()) &&
                 (!layout || (isAligned(layout->row_strides()) &&
                              isAligned(layout->col_strides())));
    }
  }
  return aligned;
}

} // namespace

Result<Binary> Binary::load(const std::filesystem::path &path) {
  TW_TRY_VALUE(file, mapFile(path));
  return parse(std::move(file));
}

Result<Binary> Binary::parse(SharedBytes file) {
  std::string error;
  std::optional<Container> container = readContainer(file.bytes, error);
  if (!container) {
    return Status(ErrorKind::InvalidBinary, error);
  }
  if (container->kind == FileKind::SystemDesc) {
    return Status(ErrorKind::InvalidBinary,
                  "this is a system descriptor, not a compiled program");
  }
  const auto *data =
      reinterpret_cast<const uint8_t *>(container->flatbuffer.data());
  size_t size = container->flatbuffer.size();
  constexpr size_t kMaxDepth = 64;
  auto verify = [&] {
    flatbuffers::Verifier verifier(data, size, kMaxDepth, /*_max_tables=*/size);
    return fb::VerifyBinaryBuffer(verifier) &&
           wideVectorsAreAligned(*fb::GetBinary(data));
  };
  if (size >= FLATBUFFERS_MAX_BUFFER_SIZE || !verify()) {
    return Status(ErrorKind::InvalidBinary,
                  "the file is damaged: its FlatBuffer does not verify");
  }
  auto state = std::make_shared<State>();
  state->file = std::move(file);
  state->container = *container;
  fb::GetBinary(data)->UnPackTo(&state->contents);
  TW_TRY(validate(state->contents, container->payload.size())
             .withContext("the file is damaged"));
  return Binary(std::move(state));
}

Result<size_t> Binary::findProgram(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const auto &program : contents().programs) {
    if (program->name == name) {
      return names.size();
    }
    names.push_back(program->name);
  }
  return makeError(ErrorKind::InvalidInput,
                   "there is no program '{}'; the binary has: {}", name,
                   fmt::join(names, ", "));
}

Status checkChipMatches(const fb::ChipDescT &wanted,
                        const fb::ChipDescT &actual) {
  std::vector<std::string> differences;
  auto expect = [&](bool matches, std::string_view what, auto want, auto have) {
    if (!matches) {
      differences.push_back(fmt::format(
          "{} is {} in the binary and {} on the device", what, want, have));
    }
  };
  auto compare = [&](std::string_view what, auto field, auto suits) {
    expect(suits(wanted.*field, actual.*field), what, wanted.*field,
           actual.*field);
  };
  expect(wanted.arch == actual.arch, "the architecture", archName(wanted.arch),
         archName(actual.arch));
  if (differences.empty()) {
    using Chip = fb::ChipDescT;
    compare("grid_rows", &Chip::grid_rows, std::less_equal());
    compare("grid_cols", &Chip::grid_cols, std::less_equal());
    compare("l1_size", &Chip::l1_size, std::less_equal());
    compare("l1_unreserved_base", &Chip::l1_unreserved_base,
            std::greater_equal());
    compare("l1_alignment", &Chip::l1_alignment, std::equal_to());
    compare("dram_banks", &Chip::dram_banks, std::equal_to());
    compare("dram_bank_size", &Chip::dram_bank_size, std::less_equal());
    compare("dram_unreserved_base", &Chip::dram_unreserved_base,
            std::greater_equal());
    compare("dram_alignment", &Chip::dram_alignment, std::equal_to());
    for (auto [what, field] :
         {std::pair("worker_noc_x", &Chip::worker_noc_x),
          std::pair("worker_noc_y", &Chip::worker_noc_y)}) {
      const std::vector<uint32_t> &want = wanted.*field;
      const std::vector<uint32_t> &have = actual.*field;
      auto [inWant, inHave] = std::ranges::mismatch(want, have);
      expect(inWant == want.end() || inHave == have.end(), what,
             fmt::format("{}", fmt::join(want, ",")),
             fmt::format("{}", fmt::join(have, ",")));
    }
  }
  if (differences.empty()) {
    return {};
  }
  return makeError(ErrorKind::InvalidBinary,
                   "the binary is for another chip: {}; compile it again with "
                   "the system descriptor from `ttrt query --save-artifacts`",
                   fmt::join(differences, "; "));
}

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
