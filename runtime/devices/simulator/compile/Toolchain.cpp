#include "runtime/devices/simulator/compile/Toolchain.h"

#include "runtime/devices/simulator/compile/KernelCompiler.h"
#include "runtime/support/FileCache.h"
#include "runtime/support/Paths.h"
#include "runtime/support/Process.h"

#include <charconv>
#include <cstring>
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tilewright::sim {
namespace {

namespace fs = std::filesystem;

/// A program of the LLVM release that the plugin was built for.
Result<fs::path> findLlvmTool(std::string_view name) {
  const fs::path built = fs::path(TILEWRIGHT_LLVM_TOOLS) / name;
  if (access(built.c_str(), X_OK) == 0) {
    return built;
  }
  const std::string versioned =
      fmt::format("{}-{}", name, TILEWRIGHT_LLVM_VERSION);
  if (std::optional<fs::path> found = findOnPath(versioned)) {
    return *found;
  }
  return makeError(ErrorKind::Device,
                   "the simulator needs {} to build kernels, but it is not on "
                   "PATH",
                   versioned);
}

template <typename Visit> void forEachLine(std::string_view text, Visit visit) {
  while (!text.empty()) {
    const size_t end = std::min(text.find('\n'), text.size());
    visit(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

/// Tidies the compiler's messages, and says what the missing names mean.
std::string explain(std::string errors, const fs::path &includes) {
  const std::string prefix = includes.string() + "/";
  for (size_t at; (at = errors.find(prefix)) != std::string::npos;) {
    errors.erase(at, prefix.size());
  }
  std::string text;
  std::set<std::string_view> missing;
  forEachLine(errors, [&](std::string_view line) {
    text.append(line) += '\n';
    const size_t open = line.find('\'');
    const bool lacksName = line.find("undeclared identifier '") != line.npos ||
                           line.find("no template named '") != line.npos ||
                           line.ends_with("' file not found");
    if (lacksName && open != line.npos && !line.starts_with("<entry>:")) {
      missing.insert(line.substr(open, line.find('\'', open + 1) + 1 - open));
    }
  });
  for (const std::string_view name : missing) {
    text += fmt::format("note: {} is unsupported by the simulator, unless it "
                        "is misspelt, its header is not included, or it is "
                        "for the other kind of kernel\n",
                        name);
  }
  if (errors.find("<entry>:") != std::string::npos) {
    text += "note: a data-movement kernel defines `void kernel_main()`, and a "
            "compute kernel `namespace NAMESPACE { void MAIN {...} }`\n";
  }
  text.resize(text.find_last_not_of('\n') + 1);
  return text;
}

} // namespace

Result<Toolchain> Toolchain::find(bool forDebugger) {
  TW_TRY_VALUE(clang, findLlvmTool("clang++"));
  TW_TRY_VALUE(linker, findLlvmTool("ld.lld"));
  const fs::path plugin = libraryDirectory() / TILEWRIGHT_KERNEL_PLUGIN;
  TW_TRY_VALUE(pluginBytes, mapFile(plugin));

  Toolchain tools;
  tools.command = {
      clang, "-std=c++17", "-shared", "-fPIC", "-nostdlib", "-w",
      "-ferror-limit=5", "-fvisibility=hidden", "-fno-plt", "-fno-exceptions",
      "-fno-rtti", "-fno-threadsafe-statics", "-fno-c++-static-destructors",
      "-fno-strict-aliasing", "-ffp-contract=off", "-Wno-c++11-narrowing",
      // As on RISC-V.
      "-funsigned-char",
      // Kernels cast pointers to 32 bits, loop for ever and use address 0.
      "-fms-extensions", "-fno-finite-loops", "-fno-delete-null-pointer-checks",
      // Faults name the caller's line, and are thrown through the kernel.
      "-fno-optimize-sibling-calls", "-mllvm", "-enable-tail-merge=false",
      "-fasynchronous-unwind-tables", "-fstack-clash-protection",
      forDebugger ? "-O0" : "-O1", forDebugger ? "-g" : "-gline-tables-only"};
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tools.command.insert(tools.command.end(), {"-mavx2", "-mfma"});
  }
#endif
  struct stat file = {};
  stat(clang.c_str(), &file);
  tools.fingerprint = fmt::format("{} {} {}", file.st_size, file.st_mtime,
                                  hashText(asText(pluginBytes.bytes)));
  for (const std::string &word : tools.command) {
    tools.fingerprint += " " + word;
  }
  tools.command.insert(tools.command.end(),
                       {"--ld-path=" + linker.string(),
                        "-Wl,--threads=1,--no-mmap-output-file",
                        "-fpass-plugin=" + plugin.string()});
  return tools;
}

Status Toolchain::build(const std::string &source, const fs::path &includes,
                        const fs::path &library) const {
  std::vector<std::string> arguments = command;
  arguments.insert(arguments.end(),
                   {"-I", includes, "-o", library, "-x", "c++", "-"});
  ProcessOptions options;
  options.input = source;
  // What a kernel includes must not depend on where it is run from.
  options.workingDirectory = library.parent_path();
  options.environment = {{"TMPDIR", library.parent_path()}};
  TW_TRY_VALUE(result, runProcess(arguments, options));
  for (const int code : {ENOSPC, EDQUOT}) {
    if (result.errors.find(std::strerror(code)) != std::string::npos) {
      return makeError(ErrorKind::System, "cannot build kernels in {}: {}",
                       library.parent_path().string(), std::strerror(code));
    }
  }
  if (!result.succeeded()) {
    return {ErrorKind::Kernel, explain(std::move(result.errors), includes)};
  }
  return {};
}

std::string CompiledKernel::locate(std::span<const void *const> frames) const {
  const Result<fs::path> symbolizer = findLlvmTool("llvm-symbolizer");
  Dl_info library;
  if (!symbolizer.ok() || !dladdr(reinterpret_cast<void *>(entry), &library)) {
    return path;
  }
  std::vector<std::string> arguments = {*symbolizer,
                                        "--no-debuginfod",
                                        "--functions=none",
                                        "--output-style=GNU",
                                        "--inlines",
                                        "--basenames",
                                        "--obj",
                                        library.dli_fname};
  const size_t fixed = arguments.size();
  for (const void *frame : frames) {
    Dl_info owner;
    if (dladdr(frame, &owner) && owner.dli_fbase == library.dli_fbase) {
      arguments.push_back(fmt::format(
          "{:#x}", uintptr_t(frame) - uintptr_t(library.dli_fbase) - 1));
    }
  }
  if (arguments.size() == fixed) {
    return path;
  }
  const Result<ProcessResult> result = runProcess(arguments);
  const std::string prefix = fs::path(fileName).filename().string() + ":";
  uint32_t number = 0;
  forEachLine(result.ok() ? std::string_view(result->output) : "",
              [&](std::string_view line) {
                if (number == 0 && line.starts_with(prefix)) {
                  std::from_chars(line.data() + prefix.size(),
                                  line.data() + line.size(), number);
                }
              });
  return number == 0 ? path : fmt::format("{}:{}", path, number + lineOffset);
}

} // namespace tilewright::sim
