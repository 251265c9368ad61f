#include "tools/ttmlir-lsp-server/Document.h"

#include "compiler/Import/Import.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/CodeComplete.h"
#include "mlir/IR/AsmState.h"

namespace mlir::tt {

using llvm::lsp::CompletionItem;
using Kind = llvm::lsp::CompletionItemKind;

namespace {

/// MLIR's parser says what it would take when it comes to the cursor.
class Completer : public AsmParserCodeCompleteContext {
public:
  Completer(SMLoc cursor, MLIRContext &context)
      : AsmParserCodeCompleteContext(cursor), context(context) {}

  std::vector<CompletionItem> items;

  void completeDialectName(StringRef prefix) final {
    for (StringRef dialect : context.getAvailableDialects()) {
      items.emplace_back(prefix + dialect, Kind::Module);
    }
  }
  void completeOperationName(StringRef name) final {
    Dialect *dialect = context.getOrLoadDialect(name);
    for (RegisteredOperationName op : context.getRegisteredOperations()) {
      if (&op.getDialect() == dialect) {
        items.emplace_back(op.stripDialect(), Kind::Field);
      }
    }
  }
  void appendSSAValueCompletion(StringRef name, std::string type) final {
    addWithSigil(name, Kind::Variable).detail = std::move(type);
  }
  void appendBlockCompletion(StringRef name) final {
    addWithSigil(name, Kind::Field);
  }
  void completeExpectedTokens(ArrayRef<StringRef> tokens, bool) final {
    addKeywords(tokens);
  }
  void completeAttribute(const llvm::StringMap<Attribute> &aliases) final {
    addKeywords({"affine_map", "array", "dense", "false", "true", "unit"});
    addAliases("#", aliases);
  }
  void completeDialectAttributeOrAlias(
      const llvm::StringMap<Attribute> &aliases) final {
    addAliases("", aliases);
  }
  void completeType(const llvm::StringMap<Type> &aliases) final {
    addKeywords({"bf16", "f16", "f32", "i1", "i32", "i64", "index", "tensor"});
    addAliases("!", aliases);
  }
  void completeDialectTypeOrAlias(const llvm::StringMap<Type> &aliases) final {
    addAliases("", aliases);
  }

private:
  CompletionItem &addWithSigil(StringRef name, Kind kind) {
    CompletionItem &item = items.emplace_back(name, kind);
    if (getCodeCompleteLoc().getPointer()[-1] == name.front()) {
      item.insertText = name.drop_front().str();
    }
    return item;
  }
  void addKeywords(ArrayRef<StringRef> keywords) {
    for (StringRef keyword : keywords) {
      items.emplace_back(keyword, Kind::Keyword);
    }
  }
  template <typename T>
  void addAliases(StringRef prefix, const llvm::StringMap<T> &aliases) {
    completeDialectName(prefix);
    for (StringRef alias : aliases.keys()) {
      items.emplace_back(prefix + alias, Kind::Field);
    }
  }

  MLIRContext &context;
};

} // namespace

std::vector<CompletionItem> complete(StringRef text,
                                     llvm::lsp::Position position,
                                     const DialectRegistry &registry) {
  for (const std::string &chunk : splitIntoChunks(text)) {
    llvm::SourceMgr sources;
    sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(chunk),
                               SMLoc());
    SMLoc cursor = position.getAsSMLoc(sources);
    if (!cursor.isValid() ||
        llvm::errorToBool(prepareSource({chunk, ""}).takeError())) {
      continue;
    }
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    // The parser stops at the cursor with an error, which is no news.
    ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
    Completer completer(cursor, context);
    Block block;
    ParserConfig config(&context, /*verifyAfterParse=*/false);
    static_cast<void>(
        parseAsmSourceFile(sources, &block, config, nullptr, &completer));
    return std::move(completer.items);
  }
  return {};
}

} // namespace mlir::tt
