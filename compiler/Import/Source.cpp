#include "compiler/Import/Import.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Parser/Parser.h"

namespace mlir::tt {

/// MLIR's parser recurses once for each open bracket.
constexpr int kMaxNesting = 200;

/// The offset of the first bracket that is nested too deeply, if any.
static std::optional<size_t> findDeepNesting(StringRef text) {
  // The `>` of `->` and `>=`, and the `<` of `<=`, are not brackets.
  auto isOperator = [&](size_t at) {
    return (at > 0 && text[at - 1] == '-') ||
           text.substr(at + 1).starts_with("=");
  };
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"') {
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n';
           ++at) {
        at += text[at] == '\\' ? 1 : 0;
      }
    } else if (text.substr(at).starts_with("//")) {
      at = std::min(text.find('\n', at), text.size());
    } else if (StringRef("([{").contains(c) || (c == '<' && !isOperator(at))) {
      if (++depth > kMaxNesting) {
        return at;
      }
    } else if (StringRef(")]}").contains(c) || (c == '>' && !isOperator(at))) {
      depth = std::max(depth - 1, 0);
    }
  }
  return std::nullopt;
}

llvm::Expected<StringRef> prepareSource(llvm::MemoryBufferRef file) {
  StringRef text = file.getBuffer();
  if (isBytecode(file)) {
    return text;
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    return llvm::createStringError("the file is UTF-16; save it as UTF-8");
  }
  if (text.contains('\0')) {
    return llvm::createStringError(
        "the file is neither MLIR text nor bytecode");
  }
  text.consume_front("\xEF\xBB\xBF");
  if (std::optional<size_t> at = findDeepNesting(text)) {
    return llvm::createStringError(
        "line " + Twine(text.take_front(*at).count('\n') + 1) +
        " nests brackets past the limit of " + Twine(kMaxNesting));
  }
  return text;
}

OwningOpRef<ModuleOp> loadModule(llvm::SourceMgr &sources,
                                 MLIRContext &context) {
  const llvm::MemoryBuffer *file =
      sources.getMemoryBuffer(sources.getMainFileID());
  StringRef name = file->getBufferIdentifier();
  llvm::Expected<StringRef> text = prepareSource(*file);
  if (!text) {
    emitError(UnknownLoc::get(&context))
        << name << ": " << llvm::toString(text.takeError());
    return {};
  }
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(
      *text, ParserConfig(&context, /*verifyAfterParse=*/false), name);
  if (!module || failed(importModule(*module))) {
    return {};
  }
  return module;
}

} // namespace mlir::tt
