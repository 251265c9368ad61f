#pragma once

#include "runtime/execution/LoadedProgram.h"

namespace tilewright {

using ProgressHandler = std::function<void(std::string_view)>;

/// All that a run makes.
struct Effects {
  std::vector<Tensor> outputs;
  /// By the position of the input.
  std::map<size_t, Tensor> updates;
  GlobalValues globals;
};

/// A TTIR module that a binary carries, compiled for the CPU when first needed.
class Reference {
public:
  enum class Denormals : uint8_t { Keep, Flush };

  /// `kind` is a value of the compiler's `--reference`, or else empty.
  Reference(const CheckedBinary &binary, const std::string &source,
            std::string_view kind, const ProgressHandler &progress)
      : binary(binary), source(source), kind(kind), progress(progress) {}

  Result<Effects> evaluate(std::string_view function,
                           const std::vector<Tensor> &inputs,
                           const GlobalValues &globals, Denormals denormals);

private:
  Status compile();

  const CheckedBinary &binary;
  const std::string &source;
  std::string kind;
  const ProgressHandler &progress;
  std::optional<CheckedBinary> compiled;
};

} // namespace tilewright
