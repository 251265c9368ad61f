#include "runtime/check/Golden.h"

#include "runtime/check/Allowance.h"

#include <fmt/format.h>

#include <algorithm>

namespace tilewright::ttrt {
namespace {

using Denormals = Reference::Denormals;

/// One run on the CPU may round luckily, above all where results are few.
constexpr int64_t kPerturbedRuns = 8;

bool hasUserTolerance(const Options &options) {
  return options.rtol || options.atol;
}

Status refuseSource(std::string_view function) {
  return makeError(ErrorKind::InvalidBinary,
                   "the source of @{} has other results than its code",
                   function);
}

/// A program's outputs, followed by the inputs that it updates.
Result<std::vector<Tensor>> listResults(const fb::ProgramT &program,
                                        const Reference::Results &results) {
  std::vector<Tensor> tensors = results.outputs;
  std::vector<uint32_t> values = program.outputs;
  for (const fb::Update &update : program.updates) {
    if (auto it = results.updates.find(update.input());
        it != results.updates.end()) {
      tensors.push_back(it->second);
    }
    values.push_back(update.value());
  }
  auto fits = [&](const Tensor &tensor, uint32_t index) {
    const fb::ValueT &value = *program.values[index];
    return countElements(value.shape) == tensor.size() &&
           (isFloat(tensor.type()) ? isFloat(typeOf(value))
                                   : tensor.type() == typeOf(value));
  };
  if (!std::ranges::equal(tensors, values, fits)) {
    return refuseSource(program.name);
  }
  return tensors;
}

Result<std::vector<Tensor>> evaluate(Reference &reference,
                                     const fb::ProgramT &program,
                                     const std::vector<Tensor> &inputs,
                                     Denormals denormals = Denormals::Keep) {
  TW_TRY_VALUE(results, reference.evaluate(program.name, inputs, denormals));
  return listResults(program, results);
}

std::string describeResult(const fb::ProgramT &program, size_t index) {
  size_t outputs = program.outputs.size();
  return index < outputs
             ? fmt::format("output {}", index)
             : "the update of " +
                   describeInput(program,
                                 program.updates[index - outputs].input());
}

} // namespace

Result<std::optional<std::string>>
GoldenCheck::checkDispatch(const fb::ProgramT &program, const Step &step,
                           const std::vector<Tensor> &inputs) {
  const fb::CommandT &command = step.command;
  const std::string &function = command.action.AsDispatch()->source_function;
  if (command.outputs.size() != 1) {
    return refuseSource(function);
  }
  TW_TRY_VALUE(actual, step.read(command.outputs[0]));
  std::vector<Bounds> bounds;
  Comparison comparison;
  for (Denormals denormals : {Denormals::Keep, Denormals::Flush}) {
    TW_TRY_VALUE(results, dispatches.evaluate(function, inputs, denormals));
    const std::vector<Tensor> &outputs = results.outputs;
    if (outputs.size() != 2 || outputs[0].size() != actual.size()) {
      return refuseSource(function);
    }
    bounds.push_back({outputs[0], outputs[1]});
    comparison = hasUserTolerance(job.options)
                     ? compare(actual, outputs[0], userTolerance(job.options))
                     : compareWithin(actual, bounds);
    if (comparison.mismatches == 0) {
      return std::optional<std::string>();
    }
  }
  return std::optional(describeCommand(program, command) + ": " +
                       describeMismatch(comparison, actual, bounds[0].centre));
}

Result<std::optional<std::string>>
GoldenCheck::checkDispatches(const Execution &execution) {
  const fb::ProgramT &program = execution.description();
  std::optional<std::string> firstWrong;
  std::vector<Tensor> inputs;
  auto hasSource = [](const Step &step) {
    const fb::DispatchT *dispatch = step.command.action.AsDispatch();
    return dispatch && !dispatch->source_function.empty();
  };

  Observer observer;
  observer.before = [&](const Step &step) -> Status {
    if (!hasSource(step)) {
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
    TW_TRY_VALUE(problem,
                 checkDispatch(program, step, std::exchange(inputs, {})));
    firstWrong = problem;
    return problem ? Status(ErrorKind::Kernel, "it is wrong") : Status();
  };

  execution.loaded.forgetParameters();
  Status status = execution.loaded.run(execution.inputs, observer).status();
  if (!status.ok() && !firstWrong) {
    return status;
  }
  return firstWrong;
}

Result<GoldenCheck::Verdict>
GoldenCheck::checkResults(const Execution &execution,
                          const std::vector<Tensor> &actual,
                          const std::vector<Tensor> &declared) {
  const fb::ProgramT &program = execution.description();
  Verdict verdict;
  auto note = [&](size_t index, const std::optional<std::string> &problem) {
    if (problem) {
      verdict.findings.push_back(describeResult(program, index) + ": " +
                                 *problem);
    }
  };

  if (!hasUserTolerance(job.options)) {
    TW_TRY_VALUE(exact, evaluate(exactModel, program, execution.inputs));
    std::vector<Allowance> allowances;
    for (size_t i = 0; i < actual.size(); ++i) {
      allowances.emplace_back(exact[i], declared[i]);
    }
    for (int64_t seed = 0;; ++seed) {
      verdict.findings.clear();
      for (size_t i = 0; i < actual.size(); ++i) {
        note(i, allowances[i].judge(actual[i]));
      }
      if (verdict.findings.empty() || seed == kPerturbedRuns) {
        break;
      }
      std::vector<Tensor> inputs = execution.inputs;
      TW_TRY_VALUE(last, Tensor::copyOf(ElementType::I64, {},
                                        std::as_bytes(std::span(&seed, 1))));
      inputs.push_back(last);
      TW_TRY_VALUE(perturbed,
                   evaluate(perturbedModel, program, inputs, Denormals::Flush));
      for (size_t i = 0; i < actual.size(); ++i) {
        allowances[i].admit(perturbed[i]);
      }
    }
    size_t meaningless = 0;
    size_t total = 0;
    for (size_t i = 0; i < actual.size(); ++i) {
      meaningless += allowances[i].countMeaningless();
      total += actual[i].size();
    }
    verdict.isInconclusive = 2 * meaningless > total;
  }

  for (size_t i = 0; i < actual.size(); ++i) {
    Comparison comparison =
        compare(actual[i], declared[i], userTolerance(job.options));
    // With no tolerance from the user, only --pcc is left to judge.
    if (!hasUserTolerance(job.options)) {
      comparison.mismatches = 0;
    }
    note(i, judge(job.options, comparison, actual[i], declared[i]));
    verdict.relativeError =
        std::max(verdict.relativeError, comparison.relativeError);
  }
  return verdict;
}

Result<std::vector<Tensor>> GoldenCheck::check(const Execution &execution) {
  const fb::ProgramT &program = execution.description();
  if (binary.contents().ttir.empty()) {
    return Status(ErrorKind::Unsupported, "the binary has no TTIR to compare "
                                          "with; pass --disable-golden");
  }
  TW_TRY_VALUE(actual, listResults(program, {execution.outputs,
                                             execution.loaded.updatedInputs}));
  TW_TRY_VALUE(declared, evaluate(declaredModel, program, execution.inputs));
  TW_TRY_VALUE(verdict, checkResults(execution, actual, declared));

  std::vector<std::string> &findings = verdict.findings;
  Result<std::optional<std::string>> wrong = checkDispatches(execution);
  if (!wrong.ok() && findings.empty()) {
    return wrong.status();
  }
  if (!wrong.ok()) {
    findings.push_back("the wrong op cannot be named: " +
                       wrong.status().message());
  } else if (const std::optional<std::string> &first = *wrong) {
    findings.push_back("the first op that went wrong is in " + *first);
  } else if (!findings.empty()) {
    findings.emplace_back(
        "every dispatch is right on its own inputs, so the "
        "graph magnifies small errors; if they are those of a "
        "product or attention, tag it {ttir.exact = true}");
  }

  std::string context = "program @" + program.name + ": the golden check ";
  if (!findings.empty()) {
    job.fail(Outcome::TestError,
             fmt::format("{}failed\n{}", context, fmt::join(findings, "\n")));
  } else if (verdict.isInconclusive) {
    job.fail(Outcome::Error, context +
                                 "is inconclusive: on the CPU, the "
                                 "results are mostly NaN; try other inputs");
  } else {
    job.console.say(fmt::format(
        "  golden check passed: relative error {:.2g} against the CPU",
        verdict.relativeError));
  }
  declared.erase(declared.begin() + std::ssize(program.outputs),
                 declared.end());
  return declared;
}

} // namespace tilewright::ttrt
