#include "compiler/Dialect/TTKernel/TTKernelOps.h"

#include "mlir/IR/Builders.h"

namespace mlir::tt::ttkernel {

static ParseResult parseCall(OpAsmParser &parser, OperationState &state) {
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> types;
  auto parseOperand = [&] {
    types.push_back(parser.getBuilder().getI32Type());
    return failure(parser.parseOperand(operands.emplace_back()) ||
                   (succeeded(parser.parseOptionalColon()) &&
                    parser.parseType(types.back())));
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::OptionalParen,
                                     parseOperand) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parser.parseOptionalArrowTypeList(state.types) ||
      failed(state.name.verifyInherentAttrs(state.attributes, [&] {
        return parser.emitError(parser.getNameLoc());
      }))) {
    return failure();
  }
  if (FunctionType all;
      state.types.empty() && succeeded(parser.parseOptionalColon())) {
    if (parser.parseType(all)) {
      return failure();
    }
    types.assign(all.getInputs().begin(), all.getInputs().end());
    state.addTypes(all.getResults());
  }
  return parser.resolveOperands(operands, types, parser.getNameLoc(),
                                state.operands);
}

static void printCall(OpAsmPrinter &printer, Operation *op) {
  if (op->getNumOperands() != 0) {
    printer << '(';
    llvm::interleaveComma(op->getOperands(), printer, [&](Value operand) {
      printer << operand;
      if (!operand.getType().isSignlessInteger(32)) {
        printer << " : " << operand.getType();
      }
    });
    printer << ')';
  }
  printer.printOptionalAttrDict(op->getAttrs());
  printer.printOptionalArrowTypeList(op->getResultTypes());
}

} // namespace mlir::tt::ttkernel

#include "compiler/Dialect/TTKernel/TTKernelDialect.cpp.inc"
#include "compiler/Dialect/TTKernel/TTKernelInterfaces.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/TTKernel/TTKernelOps.cpp.inc"

namespace mlir::tt::ttkernel {
namespace {

/// Buffer types are long and appear in every call, so they print as aliases.
struct Aliases final : OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Type type, raw_ostream &os) const override {
    auto cb = dyn_cast<CBType>(type);
    if (!cb) {
      return AliasResult::NoAlias;
    }
    os << stringifyEnum(cb.getPort());
    return AliasResult::OverridableAlias;
  }
};

} // namespace

void TTKernelDialect::initialize() {
  registerAttributesAndTypes();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/TTKernel/TTKernelOps.cpp.inc"
      >();
  addInterfaces<Aliases>();
}

std::string spellLibraryCall(StringRef name, ArrayRef<StringRef> parameters) {
  auto spelt = llvm::map_to_vector(parameters, [](StringRef word) {
    return (llvm::all_of(word, llvm::isDigit) ? "" : "tw::") + word.str();
  });
  return "tw::" + name.str() +
         (spelt.empty() ? "" : "<" + llvm::join(spelt, ", ") + ">");
}

std::string spellReduction(ReduceType type, ReduceDim dim) {
  constexpr std::array kDims = {"ROW", "COL", "SCALAR"};
  return std::string(type == ReduceType::SUM ? "PoolType::SUM"
                                             : "PoolType::MAX") +
         ", ReduceDim::REDUCE_" + kDims[static_cast<size_t>(dim)];
}

LogicalResult ExternalOp::verify() {
  if ((*this)->getPrevNode() ||
      !isa_and_nonnull<ReturnOp>((*this)->getNextNode())) {
    return emitOpError("must be followed by ttkernel.return, and nothing else");
  }
  for (NamedAttribute define :
       getDefines() ? getDefines()->getValue() : ArrayRef<NamedAttribute>()) {
    if (!isa<StringAttr>(define.getValue())) {
      return emitOpError("needs a string for the define ") << define.getName();
    }
  }
  return success();
}

} // namespace mlir::tt::ttkernel
