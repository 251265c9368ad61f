// What an editor can ask about the text of one file.
#pragma once

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/LSP/Protocol.h"

namespace mlir::tt {

/// A value, block, symbol or alias, and where the text has it.
struct Name {
  llvm::lsp::Range definition;
  std::vector<llvm::lsp::Range> uses;
  /// In Markdown.
  std::string description;
};

/// The names are those of the text as it is written, before any import.
struct Document {
  std::string text;
  std::vector<llvm::lsp::Diagnostic> diagnostics;
  std::vector<Name> names;
  std::vector<std::pair<std::string, llvm::lsp::Range>> symbols;

  Document() = default;
  Document(std::string text, const DialectRegistry &registry);

  /// The name that is defined or used at a position, or null.
  const Name *find(llvm::lsp::Position position) const;
};

/// The parts of a text between `// -----` lines. Each starts with enough blank
/// lines to keep its line numbers.
std::vector<std::string> splitIntoChunks(StringRef text);

/// What may be typed at a position.
std::vector<llvm::lsp::CompletionItem>
complete(StringRef text, llvm::lsp::Position position,
         const DialectRegistry &registry);

} // namespace mlir::tt
