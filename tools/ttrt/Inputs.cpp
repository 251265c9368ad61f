#include "tools/ttrt/Inputs.h"

#include "runtime/core/Npy.h"
#include "runtime/core/TensorArchive.h"

#include <algorithm>

namespace tilewright::ttrt {
namespace {

bool isArchive(const fs::path &path) {
  return extensionOf(path) == ".npz" || extensionOf(path) == ".safetensors";
}

class Gatherer {
public:
  Gatherer(const Job &job, const fb::ProgramT &program)
      : job(job), options(job.options), program(program),
        slots(program.inputs.size()) {}

  Result<std::vector<Tensor>> gather() {
    for (const std::string &path : options.inputs) {
      TW_TRY(isArchive(path) ? takeArchive(path) : Status());
    }
    for (const std::string &path : options.inputs) {
      TW_TRY(isArchive(path) ? Status() : takeNext(path));
    }
    TW_TRY(options.inputDir.empty() ? Status() : takeFolder(options.inputDir));
    return generateRest();
  }

private:
  const fb::ValueT &valueAt(size_t position) const {
    return *program.values[program.inputs[position]];
  }

  using Names = std::map<size_t, std::string>;

  /// Finds the name under which `source` holds each input, where it does.
  Result<Names>
  match(const std::string &source,
        const std::function<bool(const std::string &)> &holds) const {
    Names byName, byPosition;
    for (size_t position = 0; position < slots.size(); ++position) {
      if (const std::string &name = valueAt(position).name; holds(name)) {
        byName[position] = name;
      }
      if (std::string name = fmt::format("input_{}", position); holds(name)) {
        byPosition[position] = name;
      }
    }
    // A model may call its first argument input_1. A full set of numbered
    // tensors, as --save-artifacts writes, still goes by position.
    bool complete = byPosition.size() == slots.size();
    for (const auto &[position, name] : byName) {
      auto clashes = [&](const auto &entry) {
        return entry.first != position && entry.second == name;
      };
      if (!complete) {
        std::erase_if(byPosition, clashes);
      } else if (std::ranges::any_of(byPosition, clashes)) {
        job.console.note(fmt::format(
            "@{}: {} in {} is taken by its number, not as {}", program.name,
            name, source, describeInput(program, position)));
      }
    }
    byPosition.merge(byName);
    if (byPosition.empty() && !slots.empty()) {
      return makeError(ErrorKind::InvalidInput,
                       "nothing in {} has the name of an input; `ttrt read "
                       "--section inputs` lists them, and input_0 is the first",
                       source);
    }
    return byPosition;
  }

  /// Converts at once, so that only one file is in memory at a time.
  Status fill(size_t position, const Tensor &tensor, std::string_view source) {
    TW_TRY_VALUE(input,
                 conformInput(program, position, tensor).withContext(source));
    slots[position] = input;
    return {};
  }

  Status takeFile(size_t position, const fs::path &path) {
    job.console.progress("Reading " + path.string());
    TW_TRY_VALUE(tensor, readNpy(path));
    return fill(position, tensor, path.string());
  }

  Status takeArchive(const std::string &path) {
    job.console.progress("Reading " + path);
    TW_TRY_VALUE(archive, readTensorArchive(path));
    TW_TRY_VALUE(
        names, match(path, [&](auto &name) { return archive.contains(name); }));
    for (const auto &[position, name] : names) {
      if (!slots[position]) {
        std::string source = fmt::format("{}: tensor '{}'", path, name);
        TW_TRY_VALUE(tensor, archive[name]().withContext(source));
        TW_TRY(fill(position, tensor, source));
      }
    }
    return {};
  }

  Status takeNext(const std::string &path) {
    auto slot = std::ranges::find_if(slots, std::logical_not());
    if (slot == slots.end()) {
      return makeError(ErrorKind::InvalidInput,
                       "it takes {}, so there is none left for {}",
                       plural(slots.size(), "input"), path);
    }
    return takeFile(slot - slots.begin(), path);
  }

  Status takeFolder(const fs::path &folder) {
    std::error_code ignored;
    if (!fs::is_directory(folder, ignored)) {
      return makeError(ErrorKind::InvalidInput, "there is no folder {}",
                       folder.string());
    }
    auto holds = [&](const std::string &name) {
      // A name from the model must not lead out of the folder.
      return name.find('/') == name.npos &&
             fs::exists(fs::symlink_status(folder / (name + ".npy"), ignored));
    };
    TW_TRY_VALUE(names, match(folder, holds));
    for (const auto &[position, name] : names) {
      TW_TRY(slots[position] ? Status()
                             : takeFile(position, folder / (name + ".npy")));
    }
    return {};
  }

  Result<std::vector<Tensor>> generateRest() {
    std::vector<Tensor> inputs;
    size_t generated = 0;
    std::string firstGenerated;
    for (size_t position = 0; position < slots.size(); ++position) {
      if (!slots[position]) {
        std::string name = describeInput(program, position);
        job.console.progress("Generating " + name);
        TW_TRY_VALUE(tensor, makeSample(valueAt(position), options.initializer,
                                        options.seed, position));
        slots[position] = tensor;
        firstGenerated = generated++ ? firstGenerated : name;
      }
      inputs.push_back(*slots[position]);
    }
    // A misnamed weight must not pass unnoticed.
    if (generated > 0 && generated < slots.size()) {
      job.console.note(fmt::format("@{}: no file gives {} of its {}, so --init "
                                   "fills in; the first is {}",
                                   program.name, generated,
                                   plural(slots.size(), "input"),
                                   firstGenerated));
    }
    return inputs;
  }

  const Job &job;
  const Options &options;
  const fb::ProgramT &program;
  std::vector<std::optional<Tensor>> slots;
};

} // namespace

Result<std::vector<Tensor>> gatherInputs(const Job &job,
                                         const fb::ProgramT &program) {
  return Gatherer(job, program).gather();
}

} // namespace tilewright::ttrt
