#pragma once

#include "tools/ttrt/Options.h"

namespace tilewright::ttrt {

/// The tensor files that a run writes. Those of earlier runs are set aside
/// before it starts, so that whatever has their names, however it ends, is its
/// own, and a run that fails loses nothing.
class OutputFiles {
public:
  explicit OutputFiles(const Options &options) : options(options) {}

  /// Sets aside the results in a folder and its `program_N` folders, but for
  /// what this run reads. In --input-dir, that depends on the model.
  Status clear(const fs::path &folder);
  /// Finishes the clearing of --input-dir, given the names of the inputs.
  Status clearInputFolder(const std::vector<std::string> &inputNames);

  /// Replaces the file that was set aside, and takes its link and permissions.
  Status write(const fs::path &path, const Tensor &tensor) const;

private:
  const Options &options;
  std::vector<fs::path> inInputFolder;
};

/// Fails if a result of this name is still in a cleared folder, as only those
/// that this run reads are.
Status checkUnread(const fs::path &path);

/// The name of a file while it is set aside.
fs::path staleName(fs::path path);

/// Replaces the contents of an earlier run's file, if there is one.
void voidEarlierFile(const fs::path &path, std::string_view contents);

} // namespace tilewright::ttrt
