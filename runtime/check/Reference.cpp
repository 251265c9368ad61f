#include "runtime/check/Reference.h"

#include "runtime/binary/Compiler.h"

#include <pmmintrin.h>

namespace tilewright {
namespace {

/// `source`, with the large constants that it names but leaves out.
std::string withResources(const CheckedBinary &binary, std::string source) {
  std::string entries;
  for (const auto &resource : binary.contents().resources) {
    if (source.find("<" + resource->name + ">") == std::string::npos) {
      continue;
    }
    // MLIR's spelling starts with an alignment, of 64 here.
    entries += fmt::format("{}{}: \"0x40000000", entries.empty() ? "" : ",",
                           resource->name);
    SharedBytes data = binary.blob(*resource->data);
    constexpr const char *kDigits = "0123456789abcdef";
    for (std::byte byte : data.bytes) {
      entries += kDigits[static_cast<size_t>(byte) / 16];
      entries += kDigits[static_cast<size_t>(byte) % 16];
    }
    entries += '"';
  }
  if (!entries.empty()) {
    source += "\n{-# dialect_resources: {builtin: {" + entries + "}} #-}\n";
  }
  return source;
}

} // namespace

Status Reference::compile() {
  progress("Compiling a reference for the CPU");
  std::vector<std::string> options = binary.contents().ttir_options;
  options.emplace_back("cpu-fallback=all");
  if (!kind.empty()) {
    options.push_back("reference=" + kind);
  }
  TW_TRY_VALUE(model, compileText(withResources(binary, source), options));
  compiled = model.binary;
  return {};
}

Result<Effects> Reference::evaluate(std::string_view function,
                                    const std::vector<Tensor> &inputs,
                                    const GlobalValues &globals,
                                    Denormals denormals) {
  if (!compiled) {
    TW_TRY(compile());
  }
  TW_TRY_VALUE(index, compiled->findProgram(function));
  for (const fb::CommandT *command : allCommands(compiled->program(index))) {
    if (command->action.AsDispatch()) {
      return Status(ErrorKind::Unsupported,
                    "hand-written kernels have no TTIR to compare with; pass "
                    "--disable-golden, and check the results with --expected");
    }
  }
  TW_TRY_VALUE(loaded, LoadedProgram::load(std::make_shared<Session>(),
                                           *compiled, index));
  TW_TRY(loaded->writeGlobals(globals));
  // Code for the CPU runs on this thread.
  unsigned control = _mm_getcsr();
  if (denormals == Denormals::Flush) {
    _mm_setcsr(control | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
  }
  Result<std::vector<Tensor>> outputs = loaded->run(inputs);
  _mm_setcsr(control);
  TW_TRY(outputs.status());
  TW_TRY_VALUE(after, loaded->readGlobals());
  return Effects{*outputs, loaded->updatedInputs, after};
}

} // namespace tilewright
