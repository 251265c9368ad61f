#include "tools/ttmlir-lsp-server/Document.h"

#include "compiler/Import/Import.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Support/ToolUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::tt {

using llvm::lsp::Position;
using llvm::lsp::Range;

std::vector<std::string> splitIntoChunks(StringRef text) {
  std::vector<std::string> chunks;
  size_t lines = 0;
  for (StringRef chunk : llvm::split(text, kDefaultSplitMarker)) {
    chunks.push_back(std::string(lines, '\n') + chunk.str());
    lines += chunk.count('\n');
  }
  return chunks;
}

static llvm::lsp::Diagnostic convert(const Diagnostic &given,
                                     llvm::SourceMgr &sources) {
  llvm::lsp::Diagnostic result;
  result.source = "tilewright";
  result.severity = given.getSeverity() == DiagnosticSeverity::Error
                        ? llvm::lsp::DiagnosticSeverity::Error
                        : llvm::lsp::DiagnosticSeverity::Warning;
  result.message = given.str();
  for (const Diagnostic &note : given.getNotes()) {
    result.message += "\nnote: " + note.str();
  }
  if (auto line = given.getLocation()->findInstanceOf<FileLineColLoc>()) {
    SMLoc start = sources.FindLocForLineAndColumn(
        sources.getMainFileID(), line.getLine(), line.getColumn());
    if (start.isValid()) {
      result.range = {sources, AsmParserState::convertIdLocToRange(start)};
    }
  }
  return result;
}

static void addNames(const AsmParserState &state, llvm::SourceMgr &sources,
                     Document &document) {
  auto add = [&](SMRange place, ArrayRef<SMRange> uses, std::string text) {
    if (!place.isValid()) {
      return;
    }
    Name &name = document.names.emplace_back();
    name.definition = {sources, place};
    name.description = std::move(text);
    for (SMRange use : uses) {
      name.uses.emplace_back(sources, use);
    }
  };
  for (const auto &definition : state.getOpDefs()) {
    Operation *op = definition.op;
    FunctionType type = FunctionType::get(
        op->getContext(), op->getOperandTypes(), op->getResultTypes());
    add(definition.loc, definition.symbolUses,
        llvm::formatv("`{0} : {1}`", op->getName(), type));
    for (const auto &group : definition.resultGroups) {
      add(group.definition.loc, group.definition.uses,
          llvm::formatv("`{0}`, from `{1}`",
                        op->getResult(group.startIndex).getType(),
                        op->getName()));
    }
    if (auto symbol = dyn_cast_or_null<StringAttr>(
            op->getAttr(SymbolTable::getSymbolAttrName()))) {
      document.symbols.emplace_back(symbol.str(),
                                    Range(sources, definition.loc));
    }
  }
  for (const auto &block : state.getBlockDefs()) {
    add(block.definition.loc, block.definition.uses, "A block");
    for (auto [argument, place] :
         llvm::zip(block.block->getArguments(), block.arguments)) {
      add(place.loc, place.uses,
          llvm::formatv("`{0}`, argument {1}", argument.getType(),
                        argument.getArgNumber()));
    }
  }
  auto addAliases = [&](auto aliases) {
    for (const auto &alias : aliases) {
      std::string value = llvm::formatv("{0}", alias.value);
      add(alias.definition.loc, alias.definition.uses,
          "`" + value.substr(0, 1000) + "`");
    }
  };
  addAliases(state.getAttributeAliasDefs());
  addAliases(state.getTypeAliasDefs());
}

static void readChunk(StringRef text, MLIRContext &context,
                      Document &document) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), SMLoc());
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    document.diagnostics.push_back(convert(diagnostic, sources));
  });
  Location start = getLineLocation(
      sources, SMLoc::getFromPointer(text.ltrim('\n').data()), &context);
  if (llvm::Error error = prepareSource({text, ""}).takeError()) {
    emitError(start, llvm::toString(std::move(error)));
    return;
  }
  OwningOpRef<ModuleOp> module = ModuleOp::create(start);
  AsmParserState state;
  FallbackAsmResourceMap resources;
  ParserConfig config(&context, /*verifyAfterParse=*/false, &resources);
  if (failed(parseAsmSourceFile(sources, module->getBody(), config, &state))) {
    return;
  }
  addNames(state, sources, document);
  // A fault is shown where the op stands, whatever location it was given.
  for (const auto &definition : state.getOpDefs()) {
    definition.op->setLoc(
        getLineLocation(sources, definition.loc.Start, &context));
  }
  // The handler has the verdict.
  static_cast<void>(importModule(*module));
}

Document::Document(std::string text, const DialectRegistry &registry)
    : text(std::move(text)) {
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  for (const std::string &chunk : splitIntoChunks(this->text)) {
    readChunk(chunk, context, *this);
  }
}

const Name *Document::find(Position position) const {
  auto holds = [&](const Range &range) {
    return range.start <= position && position <= range.end;
  };
  auto found = llvm::find_if(names, [&](const Name &name) {
    return holds(name.definition) || llvm::any_of(name.uses, holds);
  });
  return found == names.end() ? nullptr : &*found;
}

} // namespace mlir::tt
