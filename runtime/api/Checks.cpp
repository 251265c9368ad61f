#include "runtime/api/State.h"
#include "runtime/check/Golden.h"
#include "runtime/check/Tolerances.h"

namespace tilewright {

std::optional<std::string> findMismatch(const Tensor &actual,
                                        const Tensor &reference,
                                        const Tolerance &tolerance,
                                        const ProgramInfo *maker) {
  if (actual.shape() != reference.shape()) {
    return fmt::format("it is {}, not {}",
                       formatType(actual.type(), actual.shape()),
                       formatType(reference.type(), reference.shape()));
  }
  ErrorLimit limit = limitOf(tolerance);
  if (maker && !setsLimit(tolerance)) {
    limit =
        limitOf(Internals::of(*maker).binary, Internals::of(*maker).program);
  }
  return judge(tolerance, compare(actual, reference, limit), actual, reference);
}

struct GoldenCheck::State {
  State(const CheckedBinary &binary, const Tolerance &tolerance,
        ProgressHandler progress)
      : golden(
            binary, tolerance,
            progress ? std::move(progress) : [](std::string_view) {}) {}

  Golden golden;
  GlobalValues globalsBefore;
};

GoldenCheck::GoldenCheck(const Binary &binary, const Tolerance &tolerance,
                         std::function<void(std::string_view)> onProgress)
    : state(std::make_shared<State>(Internals::of(binary).binary, tolerance,
                                    std::move(onProgress))) {}

Status GoldenCheck::prepare(const Program &program) {
  TW_TRY_VALUE(globals, Internals::of(program).loaded->readGlobals());
  state->globalsBefore = std::move(globals);
  return {};
}

Result<std::shared_ptr<const GoldenReport>>
GoldenCheck::check(Program &program, const std::vector<Tensor> &inputs,
                   const std::vector<Tensor> &outputs) {
  using Report = std::shared_ptr<const GoldenReport>;
  return withoutExceptions([&]() -> Result<Report> {
    TW_TRY_VALUE(report, state->golden.check({*Internals::of(program).loaded,
                                              inputs, state->globalsBefore},
                                             outputs));
    return Report(std::make_shared<GoldenReport>(std::move(report)));
  });
}

} // namespace tilewright
