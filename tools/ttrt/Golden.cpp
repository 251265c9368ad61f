#include "tools/ttrt/Golden.h"

#include "runtime/core/Compiler.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tilewright::ttrt {
namespace {

/// Roundings add up through a deep model, and a near-tie may fall either way.
/// When every dispatch is right on its own inputs, outputs may be this far off.
constexpr double kMostDrift = 0.1;

/// An index that a near-tie moved may land anywhere, so only their share
/// counts.
bool isDrift(const Comparison &comparison, const Tensor &output) {
  return isFloat(output.type())
             ? comparison.relativeError <= kMostDrift
             : comparison.mismatches <= 1 + 2 * kMostDrift * output.size();
}

bool computesInFloats(const fb::ProgramT &program) {
  return std::ranges::any_of(program.values, [](const auto &value) {
    return value->layout && isFloat(typeOf(*value));
  });
}

} // namespace

Result<std::vector<Tensor>>
GoldenCheck::evaluate(Reference &reference, std::string_view function,
                      const std::vector<Tensor> &inputs,
                      const std::vector<uint32_t> &results,
                      const fb::ProgramT &program) {
  if (!reference.compiled) {
    job.console.progress("Compiling the reference for the CPU");
    TW_TRY_VALUE(model, compileText(reference.source, {"cpu-fallback=all"}));
    reference.compiled = model.binary;
  }
  TW_TRY_VALUE(index, reference.compiled->findProgram(function));
  for (const fb::CommandT *command :
       allCommands(reference.compiled->program(index))) {
    if (command->action.AsDispatch()) {
      return Status(ErrorKind::Unsupported,
                    "hand-written kernels have no TTIR to compare with; pass "
                    "--disable-golden, and check the results with --expected");
    }
  }
  TW_TRY_VALUE(loaded, LoadedProgram::load(std::make_shared<SharedDevice>(),
                                           *reference.compiled, index));
  TW_TRY_VALUE(outputs, loaded->run(inputs));
  auto sameSize = [&](const Tensor &output, uint32_t value) {
    return countElements(program.values[value]->shape) == output.size();
  };
  if (!std::ranges::equal(outputs, results, sameSize)) {
    return makeError(ErrorKind::InvalidBinary,
                     "the source of @{} has other results than its code",
                     function);
  }
  return outputs;
}

Result<std::optional<std::string>>
GoldenCheck::checkDispatch(const fb::ProgramT &program, const Step &step,
                           const std::vector<Tensor> &inputs) {
  const fb::CommandT &command = step.command;
  TW_TRY_VALUE(references,
               evaluate(dispatches,
                        command.action.AsDispatch()->source_function, inputs,
                        command.outputs, program));
  Tolerance tolerance = toleranceFor(job.options, program, {&command});
  for (size_t i = 0; i < references.size(); ++i) {
    TW_TRY_VALUE(actual, step.read(command.outputs[i]));
    Comparison comparison = compare(actual, references[i], tolerance);
    if (comparison.mismatches > 0) {
      return std::optional(describeCommand(program, command) + ": " +
                           describeMismatch(comparison, actual, references[i]));
    }
  }
  return std::optional<std::string>();
}

Result<GoldenCheck::Replay> GoldenCheck::replay(const Execution &execution) {
  const fb::ProgramT &program = execution.description();
  Replay result;
  std::vector<Tensor> inputs;
  auto hasSource = [](const Step &step) {
    const fb::DispatchT *dispatch = step.command.action.AsDispatch();
    return dispatch && !dispatch->source_function.empty();
  };

  Observer observer;
  observer.before = [&](const Step &step) -> Status {
    inputs.clear();
    if (!hasSource(step)) {
      if (step.command.action.AsDispatch() && !result.unchecked) {
        result.unchecked = describeCommand(program, step.command);
      }
      return {};
    }
    job.console.progress(fmt::format("[{}%] Checking {}",
                                     100 * step.position / step.count,
                                     describeCommand(program, step.command)));
    for (uint32_t value : step.command.inputs) {
      TW_TRY_VALUE(tensor, step.read(value));
      inputs.push_back(tensor);
    }
    return {};
  };
  observer.after = [&](const Step &step) -> Status {
    if (!hasSource(step)) {
      return {};
    }
    TW_TRY_VALUE(problem, checkDispatch(program, step, inputs));
    result.firstWrong = problem;
    return problem ? Status(ErrorKind::Kernel, "it is wrong") : Status();
  };

  execution.loaded.forgetParameters();
  Status status = execution.loaded.run(execution.inputs, observer).status();
  if (!status.ok() && !result.firstWrong) {
    return status;
  }
  return result;
}

Result<std::vector<Tensor>> GoldenCheck::check(const Execution &execution) {
  const Options &options = job.options;
  const fb::ProgramT &program = execution.description();
  if (model.source.empty()) {
    return Status(ErrorKind::Unsupported, "the binary has no TTIR to compare "
                                          "with; pass --disable-golden");
  }
  TW_TRY_VALUE(references, evaluate(model, program.name, execution.inputs,
                                    program.outputs, program));

  Tolerance tolerance = toleranceFor(options, program, allCommands(program));
  std::vector<std::string> findings;
  std::optional<size_t> inconclusive;
  // A tolerance that the user set is not ours to stretch.
  bool onlyDrift = !options.rtol && !options.atol && computesInFloats(program);
  double worstError = 0;
  for (size_t i = 0; i < references.size(); ++i) {
    const Tensor &output = execution.outputs[i];
    // The matrix unit reads a NaN as a number, so what follows one may differ.
    if (2 * summarize(references[i]).nonFinite > output.size()) {
      inconclusive = inconclusive.value_or(i);
      continue;
    }
    Comparison comparison = compare(output, references[i], tolerance);
    if (auto problem = judge(options, comparison, output, references[i])) {
      findings.push_back(fmt::format("output {}: {}", i, *problem));
      onlyDrift &= isDrift(comparison, output) &&
                   comparison.correlation >= options.pcc.value_or(-INFINITY);
    }
    worstError = std::max(worstError, comparison.relativeError);
  }

  // Later ops may hide what an edited kernel did, so edits are always replayed.
  Replay replayed;
  if (!findings.empty() || options.debug.loadKernels) {
    Result<Replay> result = replay(execution);
    if (!result.ok() && findings.empty()) {
      return result.status();
    }
    replayed = result.ok() ? *result : Replay();
    if (!result.ok()) {
      onlyDrift = false;
      findings.push_back("the wrong op cannot be named: " +
                         result.status().message());
    } else if (replayed.firstWrong) {
      findings.push_back("the first op that went wrong is in " +
                         *replayed.firstWrong);
    } else if (!findings.empty()) {
      findings.push_back(
          replayed.unchecked
              ? "the first suspect is the hand-written " + *replayed.unchecked
              : "every dispatch is right on its own inputs, so the model may "
                "magnify rounding errors");
    }
  }

  std::string context = "program @" + program.name + ": the golden check ";
  if (!findings.empty() &&
      (!onlyDrift || replayed.firstWrong || replayed.unchecked)) {
    job.fail(Outcome::TestError,
             fmt::format("{}failed\n{}", context, fmt::join(findings, "\n")));
  } else if (inconclusive) {
    job.fail(Outcome::Error,
             fmt::format("{}is inconclusive: on the CPU, output {} is mostly "
                         "NaN or infinite; try other inputs",
                         context, *inconclusive));
  } else {
    job.console.say(fmt::format(
        "  golden check passed{}: relative error {:.2g} against the CPU",
        findings.empty() ? "" : " dispatch by dispatch, as roundings add up",
        worstError));
  }
  return references;
}

} // namespace tilewright::ttrt
