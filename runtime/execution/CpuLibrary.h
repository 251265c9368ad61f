#pragma once

#include "runtime/binary/CheckedBinary.h"

namespace tilewright {

/// Fails unless this host has the processor that the code is for. It runs none.
Status checkHostSuits(const fb::CpuLibraryT &library);

/// Code for the CPU from a binary, loaded without a file on any disk.
class CpuLibrary {
public:
  using Function = void (*)(void *const *data);

  static Result<std::unique_ptr<CpuLibrary>>
  load(const CheckedBinary &binary, const fb::CpuLibraryT &library);
  CpuLibrary(const CpuLibrary &) = delete;
  ~CpuLibrary();

  Result<Function> find(const std::string &symbol) const;

private:
  CpuLibrary(Descriptor file, void *handle)
      : file(std::move(file)), handle(handle) {}

  /// The loader knows a library by its path, which holds this number, so no
  /// other library may get it meanwhile.
  Descriptor file;
  void *handle;
};

} // namespace tilewright
