#include "tools/ttrt/Checks.h"

#include "runtime/tensor/Npy.h"

#include <algorithm>
#include <set>

namespace tilewright::ttrt {
namespace {

/// Several roundings in a row, as in a fused dispatch, stay within these.
constexpr double kBFloat16Error = 0.03;
constexpr double kTensorFloat32Error = 0.005;
constexpr double kFloat32Error = 0.0001;

/// The least normal f32. The device takes anything smaller as zero.
constexpr double kDenormalError = 0x1p-126;

double errorOf(const fb::ValueT &value) {
  bool coarse = value.layout && isFloat(typeOf(value)) &&
                value.layout->format != fb::DataFormat::Float32;
  return coarse || typeOf(value) == ElementType::BF16 ? kBFloat16Error
         : typeOf(value) == ElementType::F16          ? kTensorFloat32Error
                                                      : kFloat32Error;
}

/// What no value of a program shows, but its binary's TTIR does.
double errorOf(const fb::SourceOpT &op, const CheckedBinary &binary) {
  auto mentions = [&](std::string_view text) {
    return binary.contents().ttir.find(text) != std::string::npos;
  };
  if (mentions("tt.fp32_dest_acc = false") ||
      (op.name.ends_with("typecast") && mentions("bf16>"))) {
    return kBFloat16Error;
  }
  for (const char *product :
       {"matmul", "linear", "dot_general", "conv", "attention"}) {
    if (op.name.find(product) != std::string::npos &&
        (binary.container().version == 1 || mentions("tt.fast_math = true") ||
         mentions("tt.math_fidelity"))) {
      return kTensorFloat32Error;
    }
  }
  return kFloat32Error;
}

/// What the user set, or else what suits the program's arithmetic.
Tolerance toleranceFor(const Options &options, const Execution &execution) {
  if (options.rtol || options.atol) {
    return userTolerance(options);
  }
  const fb::ProgramT &program = execution.description();
  double error = kFloat32Error;
  std::set<std::string_view> seen;
  for (const fb::CommandT *command : allCommands(program)) {
    for (const auto *values : {&command->inputs, &command->outputs}) {
      for (uint32_t value : *values) {
        error = std::max(error, errorOf(*program.values[value]));
      }
    }
    for (const auto &op : command->source_ops) {
      if (seen.insert(op->name).second) {
        error = std::max(error, errorOf(*op, execution.binary));
      }
    }
  }
  return {kDenormalError, error, error};
}

class Checker {
public:
  Checker(Job &job, const Execution &execution)
      : job(job), options(job.options), execution(execution),
        program(execution.description()), outputs(execution.outputs) {}

  Status checkExpected() {
    Tolerance tolerance = toleranceFor(options, execution);
    for (size_t i = 0; i < options.expected.size(); ++i) {
      TW_TRY_VALUE(expected, readNpy(options.expected[i]));
      expectMatch(i, expected, options.expected[i], tolerance);
    }
    return {};
  }

  void checkIdentity() {
    size_t count = std::min(outputs.size(), execution.inputs.size());
    if (count == 0 || count < outputs.size()) {
      fail("--identity needs an output, and an input for each");
    }
    for (size_t i = 0; i < count; ++i) {
      expectMatch(i, execution.inputs[i], describeInput(program, i),
                  userTolerance(options));
    }
  }

  void checkNonZero() {
    for (size_t i = 0; i < outputs.size(); ++i) {
      TensorSummary summary = summarize(outputs[i]);
      if (summary.min == 0 && summary.max == 0 && summary.nonFinite == 0) {
        fail(fmt::format("output {} is all zeros", i));
      }
    }
  }

  void checkLeaks() {
    for (uint32_t index :
         profileMemory(program, execution.binary.chip()).leaked) {
      const fb::BufferT &buffer = *program.buffers[index];
      auto owner = std::ranges::find_if(program.values, [&](const auto &value) {
        return value->buffer == static_cast<int>(index);
      });
      fail(fmt::format(
          "the buffer of {} ({} of {}) is never freed",
          owner == program.values.end() ? "no value" : (*owner)->name,
          formatBytes(buffer.page_count * buffer.page_size),
          buffer.memory_space == fb::MemorySpace::L1 ? "L1" : "DRAM"));
    }
  }

private:
  void fail(std::string_view reason) {
    job.fail(Outcome::TestError,
             fmt::format("program @{}: {}", program.name, reason));
  }

  void expectMatch(size_t index, const Tensor &reference, std::string_view name,
                   const Tolerance &tolerance) {
    const Tensor &output = outputs[index];
    std::optional<std::string> problem =
        output.shape() == reference.shape()
            ? judge(options, compare(output, reference, tolerance), output,
                    reference)
            : fmt::format("it is {}, not {}",
                          formatType(output.type(), output.shape()),
                          formatType(reference.type(), reference.shape()));
    if (problem) {
      fail(fmt::format("output {} does not match {}: {}", index, name,
                       *problem));
    } else {
      job.console.say(fmt::format("  output {} matches {}", index, name));
    }
  }

  Job &job;
  const Options &options;
  const Execution &execution;
  const fb::ProgramT &program;
  const std::vector<Tensor> &outputs;
};

} // namespace

Tolerance userTolerance(const Options &options) {
  return {options.atol.value_or(1e-8), options.rtol.value_or(1e-5)};
}

std::optional<std::string> judge(const Options &options,
                                 const Comparison &comparison,
                                 const Tensor &actual,
                                 const Tensor &reference) {
  if (comparison.mismatches > 0) {
    return describeMismatch(comparison, actual, reference);
  }
  if (options.pcc && comparison.relativeError > 0 &&
      comparison.correlation < *options.pcc) {
    return fmt::format("the correlation is {:.8g}, below --pcc {}",
                       comparison.correlation, *options.pcc);
  }
  return std::nullopt;
}

Status applyChecks(Job &job, const Execution &execution) {
  Checker checker(job, execution);
  if (job.options.identity) {
    checker.checkIdentity();
  }
  if (job.options.nonZero) {
    checker.checkNonZero();
  }
  if (job.options.checkMemoryLeak) {
    checker.checkLeaks();
  }
  return checker.checkExpected();
}

} // namespace tilewright::ttrt
