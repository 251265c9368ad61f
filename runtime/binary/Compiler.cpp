#include "runtime/binary/Compiler.h"

#include "runtime/support/Paths.h"
#include "runtime/support/Process.h"

namespace tilewright {
namespace {

Result<std::filesystem::path> findCompiler() {
  std::filesystem::path chosen = environmentPath("TILEWRIGHT_COMPILER");
  return chosen.empty() ? findTool("ttmlir-compile") : chosen;
}

Result<CompiledModel> compile(const std::string &source, std::string_view input,
                              const std::vector<std::string> &options) {
  TW_TRY_VALUE(compiler, findCompiler());
  // Standard output leaves no file behind, however this process ends.
  std::vector<std::string> arguments = {compiler, "-o", "-"};
  for (const std::string &option : options) {
    arguments.push_back(option.starts_with("--") ? option : "--" + option);
  }
  arguments.insert(arguments.end(), {"--", source});
  ProcessOptions process;
  process.input = input;
  TW_TRY_VALUE(result, runProcess(arguments, process));
  result.errors.erase(result.errors.find_last_not_of('\n') + 1);
  // A host program that ignores SIGCHLD leaves no exit status to read.
  if (!result.succeeded() || result.output.empty()) {
    return makeError(ErrorKind::Compile, "compiling failed:\n{}",
                     result.errors.empty()
                         ? fmt::format("{} ended with status {}",
                                       compiler.string(), result.exitCode)
                         : result.errors);
  }
  TW_TRY_VALUE(file, copyBytes(asBytes(result.output)));
  TW_TRY_VALUE(binary, CheckedBinary::parse(file));
  return CompiledModel{binary, result.errors};
}

} // namespace

Result<CompiledModel> compileFile(const std::filesystem::path &path,
                                  const std::vector<std::string> &options) {
  return compile(path, "", options);
}

Result<CompiledModel> compileText(std::string_view text,
                                  const std::vector<std::string> &options) {
  return compile("-", text, options);
}

} // namespace tilewright
