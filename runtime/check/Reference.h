#pragma once

#include "tools/ttrt/Job.h"

namespace tilewright::ttrt {

/// A TTIR module that a binary carries, compiled for the CPU when first needed.
class Reference {
public:
  enum class Denormals : uint8_t { Keep, Flush };

  /// `kind` is a value of the compiler's `--reference`, or else empty.
  Reference(Job &job, const CheckedBinary &binary, const std::string &source,
            std::string_view kind)
      : job(job), binary(binary), source(source), kind(kind) {}

  struct Results {
    std::vector<Tensor> outputs;
    /// By the position of the input.
    std::map<size_t, Tensor> updates;
  };

  Result<Results> evaluate(std::string_view function,
                           const std::vector<Tensor> &inputs,
                           Denormals denormals = Denormals::Keep);

private:
  Status compile();

  Job &job;
  const CheckedBinary &binary;
  const std::string &source;
  std::string kind;
  std::optional<CheckedBinary> compiled;
};

} // namespace tilewright::ttrt
