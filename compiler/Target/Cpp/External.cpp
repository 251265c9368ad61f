#include "compiler/Target/Cpp/External.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace mlir::tt {

namespace path = llvm::sys::path;

static FailureOr<std::string> read(StringRef file, Location loc) {
  auto buffer = llvm::MemoryBuffer::getFile(file);
  if (!buffer) {
    return emitError(loc) << "cannot read the kernel " << file << ": "
                          << buffer.getError().message();
  }
  return (*buffer)->getBuffer().str();
}

static std::string resolve(StringRef folder, StringRef name) {
  SmallString<128> joined(path::is_relative(name) ? folder : "");
  path::append(joined, name);
  return joined.str().str();
}

/// The names in the lines `#include "name"`.
static SmallVector<StringRef> findIncludes(StringRef text) {
  SmallVector<StringRef> names;
  for (StringRef line : llvm::split(text, '\n')) {
    if (llvm::all_of(std::array{"#", "include", "\""}, [&](StringRef token) {
          line = line.ltrim();
          return line.consume_front(token);
        })) {
      names.push_back(line.split('"').first);
    }
  }
  return names;
}

/// Follows the includes of `text`, whose file is in `subfolder` of the kernel's
/// folder. A header that is not there is the device's to supply.
static LogicalResult addHeaders(KernelText &kernel, StringRef text,
                                StringRef subfolder, Location loc) {
  for (StringRef name : findIncludes(text)) {
    for (StringRef start : {subfolder, StringRef()}) {
      SmallString<128> relative(resolve(start, name));
      path::remove_dots(relative, /*remove_dot_dot=*/true);
      std::string file = resolve(path::parent_path(kernel.path), relative);
      if (!llvm::sys::fs::is_regular_file(file)) {
        continue;
      }
      if (path::is_absolute(relative) || relative.starts_with("../")) {
        return emitError(loc)
               << "the header " << name << " is outside the folder of "
               << kernel.path
               << ", so the binary cannot carry it; move or link it there";
      }
      FailureOr<std::string> header = read(file, loc);
      if (failed(header)) {
        return failure();
      }
      if (kernel.headers.try_emplace(relative.str().str(), *header).second &&
          failed(
              addHeaders(kernel, *header, path::parent_path(relative), loc))) {
        return failure();
      }
      break;
    }
  }
  return success();
}

FailureOr<KernelText> readExternal(ttkernel::ExternalOp op) {
  auto origin = op.getLoc()->findInstanceOf<FileLineColLoc>();
  std::string file = resolve(
      origin ? path::parent_path(origin.getFilename()) : "", op.getPath());
  FailureOr<std::string> text = read(file, op.getLoc());
  if (failed(text)) {
    return failure();
  }
  KernelText kernel{.text = *text, .path = file};
  llvm::append_range(kernel.compileArgs,
                     op.getCompileArgs().value_or(ArrayRef<int32_t>()));
  if (DictionaryAttr defines = op.getDefinesAttr()) {
    for (NamedAttribute define : defines) {
      kernel.defines.emplace_back(define.getName().str(),
                                  cast<StringAttr>(define.getValue()).str());
    }
  }
  if (failed(addHeaders(kernel, *text, "", op.getLoc()))) {
    return failure();
  }
  return kernel;
}

} // namespace mlir::tt
