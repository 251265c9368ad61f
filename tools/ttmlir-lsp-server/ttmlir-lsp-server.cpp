#include "compiler/Driver.h"
#include "compiler/Import/Import.h"
#include "compiler/Registration.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

using namespace mlir;

constexpr StringLiteral kHelp = R"(
An editor starts this server, and speaks LSP to it on standard input and output.

Example, for Visual Studio Code's MLIR extension:
  "mlir.server_path": "ttmlir-lsp-server"
)";

// CMakeLists.txt says how the server comes to call the second for the first.
decltype(parseAsmSourceFile) parseAsUsual asm("__real_" PARSE_SYMBOL);
decltype(parseAsmSourceFile) parseAndImport asm("__wrap_" PARSE_SYMBOL);

/// The editor navigates the IR as it is written, so a copy is imported.
LogicalResult parseAndImport(const llvm::SourceMgr &sources, Block *block,
                             const ParserConfig &config, AsmParserState *state,
                             AsmParserCodeCompleteContext *completion) {
  MLIRContext *context = config.getContext();
  const llvm::MemoryBuffer *file =
      sources.getMemoryBuffer(sources.getMainFileID());
  Location start =
      FileLineColLoc::get(context, file->getBufferIdentifier(), 1, 1);
  if (llvm::Error error = tt::prepareSource(*file).takeError()) {
    return emitError(start, llvm::toString(std::move(error)));
  }
  FallbackAsmResourceMap resources;
  ParserConfig unverified(context, /*verifyAfterParse=*/false, &resources);
  LogicalResult parsed =
      parseAsUsual(sources, block, unverified, state, completion);
  if (failed(parsed) || completion) {
    return parsed;
  }

  OwningOpRef<ModuleOp> module = ModuleOp::create(start);
  IRMapping copies;
  for (Operation &op : *block) {
    module->push_back(op.clone(copies));
  }
  // A fault is shown where the op stands, whatever location it was given.
  block->walk([&](Operation *op) {
    if (const auto *definition = state->getOpDef(op)) {
      copies.lookup(op)->setLoc(
          tt::getLineLocation(sources, definition->loc.Start, context));
    }
  });
  return tt::importModule(*module);
}

int main(int argc, char **argv) {
  tt::Tool tool("ttmlir-lsp-server", argc, argv);
  llvm::cl::extrahelp help(kHelp);
  DialectRegistry registry;
  tt::registerDialects(registry);
  return failed(MlirLspServerMain(argc, argv, registry));
}
