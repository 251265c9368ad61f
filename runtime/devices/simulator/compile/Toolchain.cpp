#include "runtime/devices/simulator/compile/Toolchain.h"

#include "runtime/devices/simulator/compile/Generations.h"
#include "runtime/devices/simulator/compile/KernelCompiler.h"
#include "runtime/support/FileCache.h"
#include "runtime/support/Paths.h"
#include "runtime/support/Process.h"
#include "runtime/support/Text.h"

#include <charconv>
#include <cstring>
#include <dlfcn.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

namespace tilewright::sim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kKernelCompiler = "tilewright-cc";

} // namespace

Result<Toolchain> Toolchain::find(bool forDebugger) {
  TW_TRY_VALUE(program, findTool(kKernelCompiler));

  Toolchain tools;
  tools.program = program;
  tools.flags = {
      "-fPIC", "-w", "-ferror-limit=5", "-fno-diagnostics-fixit-info",
      "-fvisibility=hidden", "-fno-plt", "-fno-exceptions", "-fno-rtti",
      "-fno-threadsafe-statics", "-fno-c++-static-destructors",
      "-fno-strict-aliasing", "-ffp-contract=off", "-Wno-c++11-narrowing",
      // As on RISC-V.
      "-funsigned-char",
      // Kernels cast pointers to 32 bits, loop for ever and use address 0.
      "-fms-extensions", "-fno-finite-loops", "-fno-delete-null-pointer-checks",
      // A function that lacks its `return` would run on into other code.
      "-fsanitize=return", "-fsanitize-trap=return",
      // Faults name the caller's line, and are thrown through the kernel.
      "-fno-optimize-sibling-calls", "-mllvm", "-enable-tail-merge=false",
      "-fasynchronous-unwind-tables", "-fstack-clash-protection",
      "-fdebug-compilation-dir=.", forDebugger ? "-O0" : "-O1",
      forDebugger ? "-g" : "-gline-tables-only"};
  if (forDebugger) {
    // Clang would leave out a class whose constructor this kernel never emits.
    tools.flags.emplace_back("-fstandalone-debug");
  }
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    tools.flags.insert(tools.flags.end(), {"-mavx2", "-mfma"});
  }
#endif
  struct stat file = {};
  stat(program.c_str(), &file);
  tools.fingerprint = fmt::format("{} {} {}", program.string(), file.st_mtime,
                                  fmt::join(tools.flags, " "));
  return tools;
}

Status Toolchain::build(const std::string &source, fb::KernelApi api,
                        const fs::path &includes,
                        const fs::path &library) const {
  std::vector<std::string> arguments = {program, "build", library};
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  const std::string folder = includes.string() + "/";
  arguments.insert(arguments.end(), {std::string(generationOf(api).standard),
                                     fmt::format("-fdebug-prefix-map={}={}",
                                                 folder, kHeaderFolder),
                                     "-I", includes});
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
    return {ErrorKind::Kernel,
            replaceAll(std::move(result.errors), folder, kHeaderFolder)};
  }
  return {};
}

std::string CompiledKernel::locate(std::span<const void *const> frames) const {
  const Result<fs::path> symbolizer = findTool(kKernelCompiler);
  Dl_info library;
  if (!symbolizer.ok() || !dladdr(reinterpret_cast<void *>(entry), &library)) {
    return path;
  }
  std::vector<std::string> arguments = {*symbolizer, "locate",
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
  std::string header;
  for (std::string_view line :
       splitLines(result.ok() ? std::string_view(result->output) : "")) {
    const size_t colon = std::min(line.rfind(':'), line.size());
    const std::string_view file = line.substr(0, colon);
    uint32_t number = 0;
    std::from_chars(line.data() + std::min(colon + 1, line.size()),
                    line.data() + line.size(), number);
    if (number == 0) {
      continue;
    }
    if (fs::path(file).filename() == fs::path(fileName).filename()) {
      return fmt::format("{}:{}{}", path, number + lineOffset, header);
    }
    if (header.empty() && isUsersFile(file)) {
      header = fmt::format(": in {}", line);
    }
  }
  return path + header;
}

} // namespace tilewright::sim
