// A .npz file is a zip archive of .npy files.

#include "runtime/core/TensorArchive.h"

#include "runtime/core/Npy.h"

#include <minizip/unzip.h>

#include <climits>

namespace tilewright {
namespace {

Status damaged() {
  return {ErrorKind::InvalidInput, "it is not a .npz file, or is damaged"};
}

/// A zip archive in memory.
class ZipReader {
public:
  explicit ZipReader(SharedBytes file) : file(std::move(file)) {
    zlib_filefunc64_def io = {};
    io.opaque = this;
    io.zopen64_file = [](void *self, const void *, int) { return self; };
    io.zclose_file = io.zerror_file = [](void *, void *) { return 0; };
    io.ztell64_file = [](void *self, void *) -> ZPOS64_T {
      return static_cast<ZipReader *>(self)->position;
    };
    io.zseek64_file = [](void *self, void *, ZPOS64_T offset, int origin) {
      return static_cast<ZipReader *>(self)->seek(offset, origin);
    };
    io.zread_file = [](void *self, void *, void *data, uLong size) {
      return static_cast<ZipReader *>(self)->read(data, size);
    };
    zip = unzOpen2_64("", &io);
  }
  ZipReader(const ZipReader &) = delete;
  ~ZipReader() { unzClose(zip); }

  struct Member {
    std::string name;
    unz64_file_pos place;
    uint64_t size;
  };

  Result<std::vector<Member>> list() {
    std::vector<Member> members;
    int status = unzGoToFirstFile(zip);
    for (; status == UNZ_OK; status = unzGoToNextFile(zip)) {
      std::array<char, PATH_MAX> name = {};
      unz_file_info64 info;
      unz64_file_pos place;
      // Deflate shrinks nothing by more than this.
      constexpr uint64_t kBestRatio = 1032;
      if (unzGetCurrentFileInfo64(zip, &info, name.data(), name.size() - 1,
                                  nullptr, 0, nullptr, 0) != UNZ_OK ||
          unzGetFilePos64(zip, &place) != UNZ_OK ||
          info.uncompressed_size / kBestRatio > file.bytes.size()) {
        return damaged();
      }
      members.push_back({name.data(), place, info.uncompressed_size});
    }
    if (status != UNZ_END_OF_LIST_OF_FILE) {
      return damaged();
    }
    return members;
  }

  Result<SharedBytes> extract(const Member &member) {
    TW_TRY_VALUE(data, allocateBytes(member.size));
    if (unzGoToFilePos64(zip, &member.place) != UNZ_OK ||
        unzOpenCurrentFile(zip) != UNZ_OK) {
      return damaged();
    }
    for (uint64_t done = 0; done < member.size;) {
      int count =
          unzReadCurrentFile(zip, data.get() + done,
                             std::min<uint64_t>(member.size - done, INT_MAX));
      if (count <= 0) {
        return damaged();
      }
      done += count;
    }
    // Closing compares the checksum.
    if (unzCloseCurrentFile(zip) != UNZ_OK) {
      return damaged();
    }
    return SharedBytes{{data.get(), member.size}, data};
  }

private:
  long seek(uint64_t offset, int origin) {
    offset += origin == ZLIB_FILEFUNC_SEEK_END   ? file.bytes.size()
              : origin == ZLIB_FILEFUNC_SEEK_CUR ? position
                                                 : 0;
    if (offset > file.bytes.size()) {
      return -1;
    }
    position = offset;
    return 0;
  }

  uLong read(void *data, uLong size) {
    size = std::min(size, file.bytes.size() - position);
    std::copy_n(file.bytes.data() + position, size,
                static_cast<std::byte *>(data));
    position += size;
    return size;
  }

  SharedBytes file;
  size_t position = 0;
  unzFile zip = nullptr;
};

} // namespace

Result<TensorArchive> parseNpz(const SharedBytes &file) {
  auto zip = std::make_shared<ZipReader>(file);
  TW_TRY_VALUE(members, zip->list());
  TensorArchive archive;
  constexpr std::string_view kSuffix = ".npy";
  for (const ZipReader::Member &member : members) {
    if (member.name.ends_with(kSuffix)) {
      archive[member.name.substr(0, member.name.size() - kSuffix.size())] =
          [zip, member]() -> Result<Tensor> {
        TW_TRY_VALUE(bytes, zip->extract(member));
        return parseNpy(bytes);
      };
    }
  }
  return archive;
}

} // namespace tilewright
