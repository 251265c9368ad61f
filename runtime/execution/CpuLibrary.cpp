#include "runtime/execution/CpuLibrary.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <sys/mman.h>

namespace tilewright {
namespace {

/// The newest calling convention that this release knows.
constexpr uint32_t kAbiVersion = 1;

bool cpuHas(std::string_view feature) {
  // The builtin takes only literals.
#define TW_FEATURE(name) {name, __builtin_cpu_supports(name) != 0}
  const std::pair<std::string_view, bool> known[] = {
      TW_FEATURE("sse2"),     TW_FEATURE("sse3"),     TW_FEATURE("ssse3"),
      TW_FEATURE("sse4.1"),   TW_FEATURE("sse4.2"),   TW_FEATURE("popcnt"),
      TW_FEATURE("avx"),      TW_FEATURE("avx2"),     TW_FEATURE("fma"),
      TW_FEATURE("f16c"),     TW_FEATURE("bmi"),      TW_FEATURE("bmi2"),
      TW_FEATURE("lzcnt"),    TW_FEATURE("movbe"),    TW_FEATURE("avx512f"),
      TW_FEATURE("avx512bw"), TW_FEATURE("avx512dq"), TW_FEATURE("avx512vl")};
#undef TW_FEATURE
  for (auto [name, present] : known) {
    if (name == feature) {
      return present;
    }
  }
  return false;
}

/// The loader's message starts with, and may repeat, a path that means nothing.
Status loadFailure(std::string reason, const std::string &path) {
  for (const std::string &noise :
       {path + ": ", " (required by " + path + ")"}) {
    if (size_t at = reason.find(noise); at != std::string::npos) {
      reason.erase(at, noise.size());
    }
  }
  bool olderHost = reason.find("GLIBC_") != std::string::npos;
  return makeError(
      ErrorKind::InvalidBinary, "cannot load its CPU code: {}{}", reason,
      olderHost ? fmt::format("; it was linked against a newer glibc than this "
                              "host's {}, so compile the model again here",
                              gnu_get_libc_version())
                : "");
}

} // namespace

Status checkHostSuits(const fb::CpuLibraryT &library) {
  if (!library.triple.starts_with("x86_64-") ||
      library.triple.find("linux") == std::string::npos) {
    return makeError(ErrorKind::InvalidBinary,
                     "its CPU code is for {}, but this host is x86_64 Linux",
                     library.triple);
  }
  if (library.abi_version > kAbiVersion) {
    return makeError(ErrorKind::InvalidBinary,
                     "its CPU code has ABI version {}, but this release calls "
                     "up to version {}; upgrade Tilewright",
                     library.abi_version, kAbiVersion);
  }
  for (std::string_view rest = library.features; !rest.empty();) {
    std::string_view feature = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(feature.size() + 1, rest.size()));
    if (feature.starts_with('+') && !cpuHas(feature.substr(1))) {
      return makeError(
          ErrorKind::InvalidBinary,
          "its CPU code needs {}, which this processor lacks; compile with "
          "cpu-fallback=off, or run it on another host",
          feature.substr(1));
    }
  }
  return {};
}

Result<std::unique_ptr<CpuLibrary>>
CpuLibrary::load(const CheckedBinary &binary, const fb::CpuLibraryT &library) {
  TW_TRY(checkHostSuits(library));
  Descriptor file(memfd_create("tilewright-cpu", MFD_CLOEXEC));
  if (!file.valid() || !file.writeAll(binary.blob(*library.data).bytes)) {
    return systemError("load", "its CPU code");
  }
  // Not /proc/self, which a debugger would take to mean its own process.
  std::error_code ignored;
  std::filesystem::path path =
      std::filesystem::canonical("/proc/self", ignored) / "fd" /
      std::to_string(file.get());
  void *handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) {
    return loadFailure(dlerror(), path);
  }
  return std::unique_ptr<CpuLibrary>(new CpuLibrary(std::move(file), handle));
}

CpuLibrary::~CpuLibrary() { dlclose(handle); }

Result<CpuLibrary::Function> CpuLibrary::find(const std::string &symbol) const {
  if (void *address = dlsym(handle, symbol.c_str())) {
    return reinterpret_cast<Function>(address);
  }
  return makeError(ErrorKind::InvalidBinary, "its CPU code has no function {}",
                   symbol);
}

} // namespace tilewright
