#include "runtime/check/Tolerances.h"

#include "runtime/binary/Commands.h"

#include <algorithm>
#include <set>

namespace tilewright {
namespace {

/// Several roundings in a row, as in a fused dispatch, stay within these.
constexpr double kBFloat16Error = 0.03;
constexpr double kTensorFloat32Error = 0.005;
constexpr double kFloat32Error = 0.0001;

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
        (std::ranges::count(binary.contents().ttir_options, "fast-math") ||
         mentions("tt.fast_math = true") || mentions("tt.math_fidelity"))) {
      return kTensorFloat32Error;
    }
  }
  return kFloat32Error;
}

} // namespace

ErrorLimit limitOf(const Tolerance &tolerance) {
  return {tolerance.absolute.value_or(1e-8), tolerance.relative.value_or(1e-5)};
}

ErrorLimit limitOf(const CheckedBinary &binary, const fb::ProgramT &program) {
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
        error = std::max(error, errorOf(*op, binary));
      }
    }
  }
  return {kDenormalError, error, error};
}

std::optional<std::string> judge(const Tolerance &tolerance,
                                 const Comparison &comparison,
                                 const Tensor &actual,
                                 const Tensor &reference) {
  if (comparison.mismatches > 0) {
    return describeMismatch(comparison, actual, reference);
  }
  if (tolerance.correlation && comparison.relativeError > 0 &&
      comparison.correlation < *tolerance.correlation) {
    return fmt::format("the correlation is {:.8g}, below --pcc {}",
                       comparison.correlation, *tolerance.correlation);
  }
  return std::nullopt;
}

} // namespace tilewright
