#include "tools/ttrt/Inputs.h"

#include "runtime/core/Npy.h"
#include "runtime/core/TensorArchive.h"

#include <algorithm>

namespace tilewright::ttrt {
namespace {

bool isArchive(const fs::path &path) {
  return path.extension() == ".npz" || path.extension() == ".safetensors";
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

  /// What a file or an archive's entry may call an input.
  std::array<std::string, 2> namesOf(size_t position) const {
    return {fmt::format("input_{}", position), valueAt(position).name};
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
    bool used = false;
    for (size_t position = 0; position < slots.size(); ++position) {
      for (const std::string &name : namesOf(position)) {
        auto entry = archive.find(name);
        if (entry != archive.end() && !slots[position]) {
          std::string source = fmt::format("{}: tensor '{}'", path, name);
          TW_TRY_VALUE(tensor, entry->second().withContext(source));
          TW_TRY(fill(position, tensor, source));
        }
        used |= entry != archive.end();
      }
    }
    return used ? Status() : nothingIn(path);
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
    bool used = slots.empty();
    for (size_t position = 0; position < slots.size(); ++position) {
      for (const std::string &name : namesOf(position)) {
        fs::path path = folder / (name + ".npy");
        // A name from the model must not lead out of the folder.
        if (name.find('/') == name.npos &&
            fs::exists(fs::symlink_status(path, ignored))) {
          TW_TRY(slots[position] ? Status() : takeFile(position, path));
          used = true;
        }
      }
    }
    return used ? Status() : nothingIn(folder);
  }

  Status nothingIn(const std::string &source) const {
    return makeError(ErrorKind::InvalidInput,
                     "nothing in {} has the name of an input; `ttrt read "
                     "--section inputs` lists them, and input_0 is the first",
                     source);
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
      job.console.note(fmt::format(
          "@{}: no file gives {} of its {}, from {} on, so --init fills in",
          program.name, generated, plural(slots.size(), "input"),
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
