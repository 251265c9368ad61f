// A .npz file is a zip archive of .npy files.

#include "runtime/tensor/TensorArchive.h"

#include "runtime/tensor/Npy.h"

#include <zip.h>

namespace tilewright {
namespace {

Status damaged() {
  return {ErrorKind::InvalidInput, "it is not a .npz file, or is damaged"};
}

Result<SharedBytes> extract(zip_t *zip, const zip_stat_t &member) {
  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
      zip_fopen_index(zip, member.index, 0), zip_fclose);
  if (!file) {
    return makeError(ErrorKind::InvalidInput, "it cannot be unzipped: {}",
                     zip_strerror(zip));
  }
  TW_TRY_VALUE(data, allocateBytes(member.size));
  // zlib counts in 32 bits.
  constexpr uint64_t kPiece = 1 << 30;
  for (uint64_t done = 0; done < member.size;) {
    int64_t count = zip_fread(file.get(), data.get() + done,
                              std::min(member.size - done, kPiece));
    if (count <= 0) {
      return damaged();
    }
    done += count;
  }
  // Reaching the end compares the checksum.
  if (char more; zip_fread(file.get(), &more, 1) != 0) {
    return damaged();
  }
  return SharedBytes{{data.get(), member.size}, data};
}

} // namespace

Result<TensorTable> parseNpz(const SharedBytes &file) {
  zip_source_t *source = zip_source_buffer_create(
      file.bytes.data(), file.bytes.size(), /*freep=*/0, nullptr);
  zip_t *opened = zip_open_from_source(source, ZIP_RDONLY, nullptr);
  if (!opened) {
    zip_source_free(source);
    return damaged();
  }
  std::shared_ptr<zip_t> zip(
      opened, [owner = file.owner](zip_t *done) { zip_discard(done); });

  TensorTable archive;
  for (int64_t i = 0; i < zip_get_num_entries(opened, 0); ++i) {
    // Deflate shrinks nothing by more than this.
    constexpr uint64_t kBestRatio = 1032;
    zip_stat_t member;
    if (zip_stat_index(opened, i, ZIP_FL_ENC_RAW, &member) != 0 ||
        member.size / kBestRatio > file.bytes.size()) {
      return damaged();
    }
    constexpr std::string_view kSuffix = ".npy";
    if (std::string name = member.name; name.ends_with(kSuffix)) {
      name.resize(name.size() - kSuffix.size());
      archive[name] = [zip, member]() -> Result<Tensor> {
        TW_TRY_VALUE(bytes, extract(zip.get(), member));
        return parseNpy(bytes);
      };
    }
  }
  return file.bytes.empty() ? Result<TensorTable>(damaged()) : archive;
}

} // namespace tilewright
