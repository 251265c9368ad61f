#include "runtime/binary/CheckedBinary.h"

#include "runtime/binary/Migration.h"
#include "runtime/binary/Validation.h"
#include "schema/Verification.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace tilewright {
namespace {

bool looksLikeMlir(std::string_view file) {
  return file.starts_with("ML\xefR") ||
         (file.find('\0') == file.npos && file.find("func.func") != file.npos);
}

} // namespace

Result<CheckedBinary> CheckedBinary::parse(SharedBytes file) {
  std::string error;
  std::optional<Container> container = readContainer(file.bytes, error);
  if (!container) {
    return Status(ErrorKind::InvalidBinary,
                  looksLikeMlir(asText(file.bytes))
                      ? "this is MLIR, not a compiled program; compile it "
                        "first, as `ttrt run` does with a file named *.mlir"
                      : error);
  }
  if (container->kind == FileKind::SystemDesc) {
    return Status(ErrorKind::InvalidBinary,
                  "this is a system descriptor, not a compiled program");
  }
  // A level of nesting is three tables. There is room for some too many, so
  // that validation gets to say what is wrong.
  constexpr size_t kMaxDepth = 8 * kMaxNesting;
  const auto *root = verifiedRoot<fb::Binary>(container->flatbuffer, kMaxDepth);
  if (!root) {
    return Status(ErrorKind::InvalidBinary,
                  "the file is damaged: its FlatBuffer does not verify");
  }
  auto state = std::make_shared<State>();
  state->file = std::move(file);
  state->container = *container;
  root->UnPackTo(&state->contents);
  migrate(state->contents, container->version);
  TW_TRY(validate(state->contents, container->payload.size())
             .withContext("the file is damaged"));
  return CheckedBinary(std::move(state));
}

std::vector<std::string> CheckedBinary::programNames() const {
  std::vector<std::string> names;
  for (const auto &program : contents().programs) {
    names.push_back(program->name);
  }
  return names;
}

Result<size_t> CheckedBinary::findProgram(std::string_view name) const {
  std::vector<std::string> names = programNames();
  if (auto found = std::ranges::find(names, name); found != names.end()) {
    return found - names.begin();
  }
  return makeError(ErrorKind::InvalidInput,
                   "there is no program '{}'; the binary has: {}", name,
                   fmt::join(names, ", "));
}

} // namespace tilewright
