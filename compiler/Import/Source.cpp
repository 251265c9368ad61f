#include "compiler/Import/Import.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/AsmParser/AsmParserState.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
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

/// Later MLIR writes the hexadecimal form of truth values with a byte for each,
/// where ours reads a bit. Spaces take up the slack, so that nothing moves.
static std::unique_ptr<llvm::MemoryBuffer> packTruths(StringRef text,
                                                      StringRef name) {
  constexpr StringLiteral kStart = "dense<\"0x";
  std::unique_ptr<llvm::WritableMemoryBuffer> copy;
  for (size_t at = text.find(kStart); at != StringRef::npos;
       at = text.find(kStart, at)) {
    at += kStart.size();
    auto [digits, rest] = text.substr(at).split('"');
    StringRef type =
        rest.ltrim(">: ").take_until([](char c) { return c == '>'; });
    if (!type.consume_front("tensor<") || !type.consume_back("xi1")) {
      continue;
    }
    uint64_t count = 1;
    for (StringRef length : llvm::split(type, 'x')) {
      uint64_t value = 0;
      count *= length.getAsInteger(10, value) ? 0 : value;
    }
    if (count < 2 || digits.size() != 2 * count) {
      continue;
    }
    if (!copy) {
      copy =
          llvm::WritableMemoryBuffer::getNewUninitMemBuffer(text.size(), name);
      llvm::copy(text, copy->getBufferStart());
    }
    std::vector<uint8_t> bytes(llvm::divideCeil(count, 8));
    for (uint64_t i = 0; i < count; ++i) {
      bytes[i / 8] |= (digits.substr(2 * i, 2) != "00") << (i % 8);
    }
    std::string packed = llvm::toHex(bytes) + '"';
    packed.resize(digits.size() + 1, ' ');
    llvm::copy(packed, copy->getBufferStart() + at);
  }
  return copy ? std::move(copy) : llvm::MemoryBuffer::getMemBuffer(text, name);
}

llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(llvm::MemoryBufferRef file) {
  StringRef text = file.getBuffer();
  if (isBytecode(file)) {
    return llvm::MemoryBuffer::getMemBuffer(file);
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
  return packTruths(text, file.getBufferIdentifier());
}

static bool hasLine(Location location) {
  auto file = location->findInstanceOf<FileLineColLoc>();
  return file && file.getLine() != 0 && file.getLine() <= INT32_MAX;
}

/// JAX gives a line to a call of one of its own functions, but none to the ops
/// in it. They and the function take the first call's, until they are inlined.
static void borrowCallersLines(Block &top) {
  llvm::StringMap<func::FuncOp> unplaced;
  SmallVector<func::CallOp> calls;
  top.walk([&](Operation *op) {
    if (auto name = op->getAttrOfType<StringAttr>("sym_name");
        name && isa<func::FuncOp>(op)) {
      unplaced[name] = cast<func::FuncOp>(op);
    } else if (isa<func::CallOp>(op) && hasLine(op->getLoc())) {
      calls.push_back(cast<func::CallOp>(op));
    }
  });
  for (size_t next = 0; next < calls.size(); ++next) {
    FlatSymbolRefAttr name = calls[next].getCalleeAttr();
    func::FuncOp callee =
        name ? std::exchange(unplaced[name.getValue()], {}) : nullptr;
    if (!callee) {
      continue;
    }
    Location line = calls[next].getLoc();
    callee.walk([&](Operation *op) {
      if (op != callee && !hasLine(op->getLoc())) {
        op->setLoc(line);
        callee->setLoc(line);
        if (auto inner = dyn_cast<func::CallOp>(op)) {
          calls.push_back(inner);
        }
      }
    });
  }
}

/// Exporters give an op a name, and no line or a meaningless one, which would
/// leave a message about it with nothing to show.
static Location withLine(Location given, FileLineColLoc line) {
  if (hasLine(given)) {
    return given;
  }
  auto file = given->findInstanceOf<FileLineColLoc>();
  if (auto named = dyn_cast<NameLoc>(given)) {
    return NameLoc::get(named.getName(), line);
  }
  if (given->findInstanceOf<NameLoc>()) {
    return FusedLoc::get(line.getContext(), {line, given});
  }
  return file ? Location(NameLoc::get(file.getFilename(), line)) : line;
}

FileLineColLoc getLineLocation(const llvm::SourceMgr &sources, SMLoc place,
                               MLIRContext *context) {
  unsigned id = sources.getMainFileID();
  auto [line, column] = sources.getLineAndColumn(place, id);
  return FileLineColLoc::get(context,
                             sources.getMemoryBuffer(id)->getBufferIdentifier(),
                             line, column);
}

static OwningOpRef<ModuleOp> parseText(StringRef text, StringRef name,
                                       const ParserConfig &config) {
  MLIRContext *context = config.getContext();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text, name),
                             SMLoc());
  Block block;
  AsmParserState state;
  if (failed(parseAsmSourceFile(sources, &block, config, &state))) {
    return {};
  }
  borrowCallersLines(block);
  auto addLine = [&](auto located, SMRange place) {
    located->setLoc(withLine(located->getLoc(),
                             getLineLocation(sources, place.Start, context)));
  };
  block.walk([&](Operation *op) {
    if (const auto *definition = state.getOpDef(op)) {
      addLine(op, definition->loc);
    }
  });
  for (const auto &definition : state.getBlockDefs()) {
    for (auto [argument, place] :
         llvm::zip(definition.block->getArguments(), definition.arguments)) {
      if (place.loc.isValid()) {
        addLine(&argument, place.loc);
      }
    }
  }
  return mlir::detail::constructContainerOpForParserIfNecessary<ModuleOp>(
      &block, context, FileLineColLoc::get(context, name, 0, 0));
}

OwningOpRef<ModuleOp> loadModule(llvm::SourceMgr &sources,
                                 MLIRContext &context) {
  const llvm::MemoryBuffer *file =
      sources.getMemoryBuffer(sources.getMainFileID());
  StringRef name = file->getBufferIdentifier();
  auto text = prepareSource(*file);
  if (!text) {
    emitError(UnknownLoc::get(&context))
        << name << ": " << llvm::toString(text.takeError());
    return {};
  }
  ParserConfig config(&context, /*verifyAfterParse=*/false);
  OwningOpRef<ModuleOp> module =
      isBytecode(*file)
          ? parseSourceString<ModuleOp>((*text)->getBuffer(), config, name)
          : parseText((*text)->getBuffer(), name, config);
  if (!module || failed(importModule(*module))) {
    return {};
  }
  return module;
}

} // namespace mlir::tt
