#include "runtime/binary/Compiler.h"

#include "runtime/support/FileCache.h"
#include "runtime/support/Paths.h"
#include "runtime/support/Process.h"

#include <algorithm>

namespace tilewright {
namespace {

Result<std::filesystem::path> findCompiler() {
  std::filesystem::path chosen = environmentPath("TILEWRIGHT_COMPILER");
  return chosen.empty() ? findTool("ttmlir-compile") : chosen;
}

/// Returns the diagnostics, a zero byte and the binary.
Result<std::string> runCompiler(const std::string &source,
                                std::string_view input,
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
  std::ranges::replace(result.errors, '\0', ' ');
  return result.errors + '\0' + result.output;
}

Result<CompiledModel> parseModel(const Result<std::string> &compiled) {
  TW_TRY(compiled.status());
  const std::string_view both = *compiled;
  const size_t end = both.find('\0');
  TW_TRY_VALUE(file, copyBytes(asBytes(both.substr(end + 1))));
  TW_TRY_VALUE(binary, CheckedBinary::parse(file));
  return CompiledModel{binary, std::string(both.substr(0, end))};
}

/// A hash of all that a binary depends on.
Result<std::string> keyOf(std::string_view text,
                          const std::vector<std::string> &options) {
  TW_TRY_VALUE(compiler, findCompiler());
  std::error_code ignored;
  std::string all =
      fmt::format("{} {} {} {}", hashText(text), compiler.string(),
                  std::filesystem::file_size(compiler, ignored),
                  std::filesystem::last_write_time(compiler, ignored)
                      .time_since_epoch()
                      .count());
  for (const std::string &option : options) {
    // A chip is known by its description, whatever file holds that.
    constexpr std::string_view kNamesChip = "system-desc-path=";
    const size_t at = option.find(kNamesChip);
    const Result<std::string> chip =
        at == option.npos ? option
                          : readFile(option.substr(at + kNamesChip.size()));
    all += hashText(chip.ok() ? *chip : option);
  }
  return hashText(all);
}

Status keep(const FileCache &cache, const std::string &key,
            std::string_view compiled) {
  TW_TRY_VALUE(scratch, TemporaryDirectory::create(cache.folder()));
  TW_TRY(writeFile(scratch.path() / key, asBytes(compiled)));
  cache.trim();
  return cache.store(scratch.path() / key, {&key, 1});
}

} // namespace

Result<CompiledModel> compileFile(const std::filesystem::path &path,
                                  const std::vector<std::string> &options) {
  return parseModel(runCompiler(path, "", options));
}

Result<CompiledModel> compileText(std::string_view text,
                                  const std::vector<std::string> &options) {
  return parseModel(runCompiler("-", text, options));
}

Result<CompiledModel> compileCached(std::string_view text,
                                    const std::vector<std::string> &options) {
  TW_TRY_VALUE(cache, FileCache::open("programs", ".compiled"));
  TW_TRY_VALUE(key, keyOf(text, options));
  if (std::optional<std::string> found = cache.read(key)) {
    return parseModel(*found);
  }
  TW_TRY_VALUE(compiled, runCompiler("-", text, options));
  // A full disk costs only the time to compile it again.
  std::ignore = keep(cache, key, compiled);
  return parseModel(compiled);
}

} // namespace tilewright
