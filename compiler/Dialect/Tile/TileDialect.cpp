// The dialect's registration and syntax.
#include "compiler/Dialect/Tile/TileOps.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt::tile {

using core::parseSignature;
using core::printSignature;
using Operands = SmallVectorImpl<OpAsmParser::UnresolvedOperand>;

/// As in `[%i, %j * 4 + %k]`.
static ParseResult parseIndex(OpAsmParser &parser, Operands &ivs,
                              AffineMapAttr &map) {
  NamedAttrList unused;
  return parser.parseAffineMapOfSSAIds(ivs, map, "map", unused);
}

static void printIndex(OpAsmPrinter &printer, Operation *, ValueRange ivs,
                       AffineMapAttr map) {
  printer << '[';
  printer.printAffineMapOfSSAIds(map, ivs);
  printer << ']';
}

/// `(%i < 4, ...) [carry(%a = %b, ...) | onto %b] [-> types] [attributes] body`
template <typename Op>
static ParseResult parseLoop(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  Shape counts;
  auto parseVariable = [&] {
    arguments.emplace_back().type = parser.getBuilder().getIndexType();
    return failure(parser.parseArgument(arguments.back()) ||
                   parser.parseLess() ||
                   parser.parseInteger(counts.emplace_back()));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren,
                                     parseVariable) ||
      (succeeded(parser.parseOptionalKeyword("carry")) &&
       parser.parseAssignmentList(arguments, operands)) ||
      (succeeded(parser.parseOptionalKeyword("onto")) &&
       parser.parseOperand(operands.emplace_back())) ||
      parser.parseOptionalArrowTypeList(state.types) ||
      (!operands.empty() &&
       parser.resolveOperands(operands, state.types, parser.getNameLoc(),
                              state.operands)) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes)) {
    return failure();
  }
  for (auto [argument, type] :
       llvm::zip(llvm::drop_begin(arguments, counts.size()), state.types)) {
    argument.type = type;
  }
  state.addAttribute("counts",
                     parser.getBuilder().getDenseI64ArrayAttr(counts));
  if (parser.parseRegion(*state.addRegion(), arguments)) {
    return failure();
  }
  Op::ensureTerminator(*state.regions[0], parser.getBuilder(), state.location);
  return success();
}

static void printLoop(OpAsmPrinter &printer, Loop loop) {
  auto printPairs = [&](auto pairs, StringRef between) {
    printer << '(';
    llvm::interleaveComma(pairs, printer, [&](auto pair) {
      printer << std::get<0>(pair) << between << std::get<1>(pair);
    });
    printer << ')';
  };
  printer << ' ';
  printPairs(llvm::zip(loop.getIvs(), loop.getCounts()), " < ");
  if (auto steps = dyn_cast<ForOp>(*loop); steps && !steps.getInits().empty()) {
    printer << " carry";
    printPairs(llvm::zip(steps.getCarried(), steps.getInits()), " = ");
  } else if (loop->getNumOperands() != 0) {
    printer << " onto " << loop->getOperands();
  }
  printer.printOptionalArrowTypeList(loop->getResultTypes());
  printer.printOptionalAttrDictWithKeyword(loop->getAttrs(), {"counts"});
  printer << ' ';
  printer.printRegion(loop->getRegion(0), /*printEntryBlockArgs=*/false,
                      loop->getNumResults() != 0);
}

ParseResult ParallelOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseLoop<ParallelOp>(parser, state);
}
void ParallelOp::print(OpAsmPrinter &printer) { printLoop(printer, *this); }

ParseResult ForOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseLoop<ForOp>(parser, state);
}
void ForOp::print(OpAsmPrinter &printer) { printLoop(printer, *this); }

ParseResult CollectOp::parse(OpAsmParser &parser, OperationState &state) {
  return parseLoop<CollectOp>(parser, state);
}
void CollectOp::print(OpAsmPrinter &printer) { printLoop(printer, *this); }

} // namespace mlir::tt::tile

#include "compiler/Dialect/Tile/TileDialect.cpp.inc"
#include "compiler/Dialect/Tile/TileEnums.cpp.inc"
#include "compiler/Dialect/Tile/TileInterfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/Tile/TileAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/Tile/TileTypes.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Tile/TileOps.cpp.inc"

void mlir::tt::tile::TileDialect::initialize() {
  addAttributes<LineAttr, SyncAttr, ThreadAttr>();
  addTypes<DstType, PagesType>();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/Tile/TileOps.cpp.inc"
      >();
}
