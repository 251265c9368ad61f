// The `run` and `perf` subcommands.

#include "runtime/binary/ChipMatch.h"
#include "runtime/binary/Compiler.h"
#include "schema/Chips.h"
#include "runtime/check/Golden.h"
#include "tools/ttrt/Inputs.h"
#include "tools/ttrt/Summary.h"

#include <algorithm>
#include <numeric>

namespace tilewright::ttrt {
namespace {

/// A card is opened into `device`, to ask which chip to compile for.
Result<CheckedBinary> loadOrCompile(Job &job,
                                    std::shared_ptr<SharedDevice> &device) {
  std::vector<std::string> options = job.options.compileOptions;
  std::string extension = extensionOf(job.path);
  if (extension != ".mlir" && extension != ".mlirbc" && job.path != "-") {
    if (!options.empty()) {
      return Status(ErrorKind::InvalidInput,
                    "--compile-options needs a .mlir file, not a binary");
    }
    return CheckedBinary::load(job.path);
  }
  bool namesChip = std::ranges::any_of(options, [](auto &option) {
    return option.find("system-desc") != std::string::npos;
  });
  std::optional<TemporaryDirectory> folder;
  if (!namesChip && job.options.backend == Backend::Metalium) {
    TW_TRY_VALUE(opened, job.openDevice({}, job.options.debug));
    device = opened;
    TW_TRY_VALUE(created, TemporaryDirectory::create());
    fs::path path = folder.emplace(std::move(created)).path() / "card.ttsys";
    TW_TRY(writeFile(path, writeSystemDesc(device->device->chip())));
    options.push_back("system-desc-path=" + path.string());
  } else if (!namesChip && job.options.arch) {
    options.push_back(
        fmt::format("mock-system-desc-arch={}", archName(*job.options.arch)));
  }
  job.console.progress("Compiling " + job.path.string());
  auto compileStandardInput = [&]() -> Result<CompiledModel> {
    TW_TRY_VALUE(text, readFile("/dev/stdin"));
    return compileText(text, options);
  };
  TW_TRY_VALUE(model, job.path == "-" ? compileStandardInput()
                                      : compileFile(job.path, options));
  if (!model.diagnostics.empty()) {
    job.console.complain(model.diagnostics);
  }
  return model.binary;
}

std::vector<std::string> inputNames(const CheckedBinary &binary) {
  std::vector<std::string> names;
  for (const auto &program : binary.contents().programs) {
    for (uint32_t input : program->inputs) {
      names.push_back(program->values[input]->name);
    }
  }
  return names;
}

Result<std::vector<size_t>> selectPrograms(const Options &options,
                                           const CheckedBinary &binary) {
  if (!options.programName.empty()) {
    TW_TRY_VALUE(index, binary.findProgram(options.programName));
    return std::vector{index};
  }
  if (options.programIndex.value_or(0) >= binary.programCount()) {
    return makeError(ErrorKind::InvalidInput,
                     "there is no program {}; the binary has {}",
                     options.programIndex.value_or(0),
                     plural(binary.programCount(), "program"));
  }
  std::vector<size_t> indices(options.programIndex ? 1 : binary.programCount());
  std::iota(indices.begin(), indices.end(), options.programIndex.value_or(0));
  return indices;
}

/// Keeps the files that one binary dumps from replacing those of another.
DebugEnvironment debugFor(Job &job, const CheckedBinary &binary) {
  DebugEnvironment debug = job.options.debug;
  if (job.oneOfSeveral && !debug.intermediatesDir.empty()) {
    debug.intermediatesDir /= job.name;
  }
  bool clashes = false;
  for (const auto &program : binary.contents().programs) {
    for (const auto &[command, name] : DispatchNames(*program)) {
      clashes |= !job.dispatchNames->insert(name).second;
    }
  }
  if (clashes) {
    debug.kernelSourceDir =
        kernelFolder(debug) / ("ttmlir_" + job.name.string());
    job.console.note(fmt::format(
        "the kernels of {} are in {}, as an earlier file's have the same names",
        job.path.string(), debug.kernelSourceDir.string()));
  }
  return debug;
}

std::string updatedInputName(size_t position) {
  return fmt::format("updated_input_{}.npy", position);
}

/// Runs the programs of one binary on one device.
class Runner {
public:
  Runner(Job &job, const CheckedBinary &binary,
         std::shared_ptr<SharedDevice> shared, bool several)
      : job(job), options(job.options), binary(binary),
        shared(std::move(shared)), severalPrograms(several),
        golden(job, binary) {}

  Status run(size_t index) {
    const fb::ProgramT &description = binary.program(index);
    std::string context = "program @" + description.name;
    fs::path folder = fmt::format("program_{}", index);

    if (size_t files = options.expected.size();
        files != 0 && files != description.outputs.size()) {
      return makeError(ErrorKind::InvalidInput,
                       "{}: it has {}, but --expected names {}", context,
                       plural(description.outputs.size(), "output"),
                       plural(files, "file"));
    }
    TW_TRY(checkUpdatesReplaceNoInput(description, folder));
    TW_TRY_VALUE(inputs, gatherInputs(job, description).withContext(context));
    if (options.saveArtifacts) {
      TW_TRY(saveArtifacts(folder, "input", inputs));
    }
    job.console.progress("Compiling the kernels of @" + description.name);
    TW_TRY_VALUE(loaded, LoadedProgram::load(shared, binary, index));
    TW_TRY_VALUE(outputs, runLoops(*loaded, inputs));
    job.console.say(
        formatSummary(job.report.programs.back(), describeDevice(), outputs));
    if (job.profiler) {
      job.console.say(formatProfile(job.profiler->last()));
    }

    if (options.saveArtifacts) {
      TW_TRY(saveArtifacts(folder, "output", outputs));
      for (const auto &[position, tensor] : loaded->updatedInputs) {
        TW_TRY(saveArtifact(folder / updatedInputName(position), tensor));
      }
    }
    if (!options.outputDir.empty()) {
      TW_TRY(saveOutputs(outputFolder(folder), outputs, *loaded));
    }
    Execution execution = {binary, *loaded, inputs, outputs};
    TW_TRY(applyChecks(job, execution).withContext(context));
    if (!options.golden) {
      return {};
    }
    TW_TRY_VALUE(references, golden.check(execution).withContext(
                                 context + ": the golden check"));
    return options.saveGolden ? saveArtifacts(folder, "golden", references)
                              : Status();
  }

private:
  /// Adds the program's report to the job's, and returns the last outputs.
  Result<std::vector<Tensor>> runLoops(LoadedProgram &loaded,
                                       const std::vector<Tensor> &inputs) {
    const fb::ProgramT &description = loaded.program;
    ProgramReport report;
    report.name = description.name;
    report.kernelsCompiled = loaded.kernelsCompiled;
    report.kernelCompileSeconds = loaded.kernelCompileSeconds;
    Observer observer;
    observer.before = [&](const Step &step) {
      size_t done = report.runSeconds.size() * step.count + step.position;
      job.console.progress(fmt::format(
          "[{}%] @{}: {}", 100 * done / (options.loops * step.count),
          description.name, describeCommand(description, step.command)));
      return Status();
    };
    // A debugger writes to the terminal too.
    if (options.debug.gdb) {
      observer.before = nullptr;
    }
    if (job.profiler) {
      observer.after = job.profiler->begin(job.path, binary, description);
    }
    std::vector<Tensor> outputs;
    for (unsigned loop = 0; loop < options.loops; ++loop) {
      outputs.clear();
      TW_TRY_VALUE(results, loaded.run(inputs, observer));
      observer.after = nullptr;
      outputs = std::move(results);
      RunStatistics statistics = loaded.lastStatistics();
      report.runSeconds.push_back(statistics.seconds);
      if (loop == 0) {
        report.firstLoop = std::move(statistics);
      }
    }
    if (job.profiler) {
      report.modelledCycles = job.profiler->finish().cycles;
    }
    MemoryProfile profile = profileMemory(description, binary.chip());
    report.peak = profile.peak;
    for (size_t i = 0; options.memory && i < profile.steps.size(); ++i) {
      auto [command, use] = profile.steps[i];
      report.memory.push_back({describeCommand(description, *command), use});
    }
    job.report.programs.push_back(std::move(report));
    return outputs;
  }

  std::string describeDevice() const {
    return fmt::format(options.backend == Backend::Simulator
                           ? fmt::runtime("a simulated {}")
                           : fmt::runtime("{} through Metalium"),
                       archName(shared->device->chip().arch));
  }

  Status saveArtifact(const fs::path &name, const Tensor &tensor) const {
    TW_TRY_VALUE(path, job.artifacts.add(job.name / "run" / name));
    return job.outputs.write(path, tensor);
  }

  Status saveArtifacts(const fs::path &folder, std::string_view role,
                       const std::vector<Tensor> &tensors) const {
    for (size_t i = 0; i < tensors.size(); ++i) {
      TW_TRY(
          saveArtifact(folder / fmt::format("{}_{}.npy", role, i), tensors[i]));
    }
    return {};
  }

  /// Several files, or programs, each get a folder of their own.
  fs::path outputFolder(const fs::path &programFolder) const {
    return fs::path(options.outputDir) / (job.oneOfSeveral ? job.name : "") /
           (severalPrograms ? programFolder : "");
  }

  Status checkUpdatesReplaceNoInput(const fb::ProgramT &program,
                                    const fs::path &folder) const {
    for (const fb::Update &update : program.updates) {
      const std::string name = updatedInputName(update.input());
      if (!options.outputDir.empty()) {
        TW_TRY(checkUnread(outputFolder(folder) / name));
      }
      if (options.saveArtifacts) {
        TW_TRY(checkUnread(options.artifactDir / job.name / "run" / folder /
                           name));
      }
    }
    return {};
  }

  Status saveOutputs(const fs::path &folder, const std::vector<Tensor> &outputs,
                     const LoadedProgram &loaded) const {
    TW_TRY(createDirectories(folder));
    for (size_t i = 0; i < outputs.size(); ++i) {
      TW_TRY(job.outputs.write(folder / fmt::format("output_{}.npy", i),
                               outputs[i]));
    }
    for (const auto &[position, tensor] : loaded.updatedInputs) {
      TW_TRY(job.outputs.write(folder / updatedInputName(position), tensor));
    }
    return {};
  }

  Job &job;
  const Options &options;
  const CheckedBinary &binary;
  std::shared_ptr<SharedDevice> shared;
  bool severalPrograms;
  GoldenCheck golden;
};

} // namespace

Status run(Job &job) {
  std::shared_ptr<SharedDevice> shared;
  Result<CheckedBinary> loaded = loadOrCompile(job, shared);
  TW_TRY(job.outputs.clearInputFolder(
      loaded.ok() ? inputNames(*loaded) : std::vector<std::string>()));
  TW_TRY_VALUE(binary, std::move(loaded));
  Result<std::vector<size_t>> selected = selectPrograms(job.options, binary);
  if (!selected.ok() && job.oneOfSeveral) {
    job.report.outcome = Outcome::Skip;
    job.report.exception = selected.status().message();
    job.console.note(job.report.path + ": " + job.report.exception);
    return {};
  }
  TW_TRY(selected.status());
  DebugEnvironment debug = debugFor(job, binary);
  if (shared) {
    shared->debug.kernelSourceDir = debug.kernelSourceDir;
    shared->debug.intermediatesDir = debug.intermediatesDir;
  } else {
    TW_TRY_VALUE(opened, job.openDevice(binary.chip().arch, debug));
    shared = opened;
  }
  const fb::ChipDescT &chip = shared->device->chip();
  TW_TRY(checkChipMatches(binary.chip(), chip));
  for (CoreCoord core : job.options.debug.dprintCores) {
    if (core.x >= chip.grid_cols || core.y >= chip.grid_rows) {
      return makeError(
          ErrorKind::InvalidInput,
          "--dprint-cores names ({},{}), but the last core is ({},{})", core.x,
          core.y, chip.grid_cols - 1, chip.grid_rows - 1);
    }
  }
  Runner runner(job, binary, shared, selected->size() > 1);
  for (size_t index : *selected) {
    if (Status status = runner.run(index); !status.ok()) {
      job.fail(Outcome::Error, status.message());
    }
  }
  return {};
}

} // namespace tilewright::ttrt
