// Kernels as files that people read, edit and reload.
#pragma once

#include "runtime/binary/CheckedBinary.h"
#include "runtime/devices/Device.h"

#include <map>

namespace tilewright {

/// Names the files of one program's dispatches, as in `main_%5`.
class DispatchNames {
public:
  explicit DispatchNames(const fb::ProgramT &program);
  const std::string &operator[](const fb::CommandT &command) const {
    return names.at(&command);
  }

private:
  std::map<const fb::CommandT *, std::string> names;
};

/// One kernel of a binary, in the form in which it is dumped.
class KernelFile {
public:
  KernelFile(const CheckedBinary &binary, const fb::ProgramT &program,
             const fb::CommandT &command, const fb::KernelT &kernel,
             std::string_view dispatchName);

  /// As in `ttmlir_main_%5_tensix_0x0-8x8.cpp`.
  const std::string &name() const { return fileName; }

  /// A header comment, and then the kernel.
  std::string text() const { return header + source.text; }

  /// Dumps or reloads the file as `debug` asks, and returns what is to run.
  Result<KernelCode> resolve(const DebugEnvironment &debug) const;

private:
  KernelCode original(std::string path) const;
  Result<KernelCode> reload(const std::filesystem::path &path,
                            const DebugEnvironment &debug) const;
  /// Returns the file that now holds text().
  Result<std::filesystem::path> dump(const std::filesystem::path &path,
                                     const DebugEnvironment &debug) const;

  const fb::KernelSourceT &source;
  std::string fileName;
  /// Identifies this kernel of this binary.
  uint64_t origin;
  std::string header;
};

} // namespace tilewright
