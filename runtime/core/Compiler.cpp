#include "runtime/core/Compiler.h"

#include "runtime/core/Process.h"

namespace tilewright {
namespace {

Result<std::filesystem::path> findCompiler() {
  const char *chosen = std::getenv("TILEWRIGHT_COMPILER");
  return chosen && *chosen ? std::filesystem::path(chosen)
                           : findTool("ttmlir-compile");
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
  if (!result.succeeded()) {
    return makeError(ErrorKind::InvalidInput, "compiling failed:\n{}",
                     result.errors.empty()
                         ? fmt::format("{} ended with status {}",
                                       compiler.string(), result.exitCode)
                         : result.errors);
  }
  auto file = std::make_shared<const std::string>(std::move(result.output));
  TW_TRY_VALUE(binary, Binary::parse({asBytes(*file), file}));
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
