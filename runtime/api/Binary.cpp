#include "runtime/api/State.h"
#include "runtime/binary/Compiler.h"
#include "runtime/public/Runtime.h"

namespace tilewright {

std::string_view version() { return TILEWRIGHT_VERSION; }

Result<Binary> Binary::load(const std::filesystem::path &path) {
  return withoutExceptions([&]() -> Result<Binary> {
    TW_TRY_VALUE(file, readBytes(path));
    TW_TRY_VALUE(binary, CheckedBinary::parse(file).withContext(path.string()));
    return Binary(std::make_shared<State>(binary));
  });
}

Result<Binary> Binary::parse(Bytes file) {
  return withoutExceptions([&]() -> Result<Binary> {
    TW_TRY_VALUE(copy, copyBytes(file));
    TW_TRY_VALUE(binary, CheckedBinary::parse(copy));
    return Binary(std::make_shared<State>(binary));
  });
}

Result<Binary> Binary::compileFile(const std::filesystem::path &path,
                                   const std::vector<std::string> &options) {
  return withoutExceptions([&]() -> Result<Binary> {
    TW_TRY_VALUE(model, tilewright::compileFile(path, options));
    return Binary(std::make_shared<State>(model.binary, model.diagnostics));
  });
}

Result<Binary> Binary::compileText(std::string_view text,
                                   const std::vector<std::string> &options) {
  return withoutExceptions([&]() -> Result<Binary> {
    TW_TRY_VALUE(model, tilewright::compileText(text, options));
    return Binary(std::make_shared<State>(model.binary, model.diagnostics));
  });
}

Arch Binary::arch() const {
  static_assert(static_cast<Arch>(fb::Arch::MAX) == Arch::Blackhole);
  return static_cast<Arch>(state->binary.chip().arch);
}

std::vector<std::string> Binary::programNames() const {
  return state->binary.programNames();
}

const std::string &Binary::diagnostics() const { return state->diagnostics; }

} // namespace tilewright
