#include "compiler/Dialect/TTIR/TTIRDialect.h"

#include "compiler/Dialect/TTIR/Registration.h"

#include "compiler/Dialect/TTIR/TTIRDialect.cpp.inc"

namespace mlir::tt::ttir {

Attribute detail::setForeignAside(Attribute properties,
                                  ArrayRef<StringRef> known, size_t segments) {
  auto entries = dyn_cast<DictionaryAttr>(properties);
  if (!entries) {
    return properties;
  }
  NamedAttrList kept;
  NamedAttrList foreign;
  for (NamedAttribute entry : entries) {
    bool isKnown = llvm::is_contained(known, entry.getName().strref());
    // The 2024 spelling has one more group, for the destination.
    if (auto sizes = dyn_cast<DenseI32ArrayAttr>(entry.getValue());
        sizes && entry.getName() == "operandSegmentSizes") {
      isKnown = segments != 0 && sizes.asArrayRef().size() == segments;
    }
    (isKnown ? kept : foreign).push_back(entry);
  }
  if (!foreign.empty()) {
    kept.set("foreign", foreign.getDictionary(entries.getContext()));
  }
  return kept.getDictionary(entries.getContext());
}

void inheritAttributes(Operation *op, Operation *from) {
  for (StringRef name : kInheritedAttrs) {
    if (Attribute value = from->getDiscardableAttr(name);
        value && !op->getDiscardableAttr(name)) {
      op->setDiscardableAttr(name, value);
    }
  }
}

StringAttr getOrigin(Operation *op) {
  auto origin = op->getAttrOfType<StringAttr>(kOriginAttr);
  return origin ? origin : op->getName().getIdentifier();
}

/// Reads `input_batch = 0, input_spatial_dimensions = 2x3, ...`.
static Attribute parseConvolutionLayout(AsmParser &parser) {
  NamedAttrList fields;
  auto parseField = [&]() -> ParseResult {
    StringRef name;
    Axes axes;
    if (parser.parseKeyword(&name) || parser.parseEqual() ||
        parser.parseDimensionList(axes, /*allowDynamic=*/false,
                                  /*withTrailingX=*/false)) {
      return failure();
    }
    fields.set(name, parser.getBuilder().getDenseI64ArrayAttr(axes));
    return success();
  };
  if (parser.parseCommaSeparatedList(parseField)) {
    return {};
  }
  return fields.getDictionary(parser.getContext());
}

// The dialect's attributes are read as the builtin ones that say the same.
Attribute TTIRDialect::parseAttribute(DialectAsmParser &parser, Type) const {
  StringRef word;
  if (parser.parseKeyword(&word)) {
    return {};
  }
  if (word == "convolution_layout") {
    return parseConvolutionLayout(parser);
  }
  if (word != "pooling_method") {
    parser.emitError(parser.getNameLoc(), "unsupported attribute #ttir.")
        << word;
    return {};
  }
  return parser.parseKeyword(&word) ? Attribute()
                                    : parser.getBuilder().getStringAttr(word);
}

// Unknown names parse too, so that the import can rename them or suggest one.
std::optional<Dialect::ParseOpHook>
TTIRDialect::getParseOperationHook(StringRef) const {
  return ParseOpHook(parseOp);
}

/// Reads `T`, `(A, B) -> T`, or `A into B -> T` as `to_layout` may be written.
static ParseResult parseSignature(OpAsmParser &parser, size_t operandCount,
                                  SmallVectorImpl<Type> &operands,
                                  SmallVectorImpl<Type> &results) {
  Type type;
  if (parser.parseColonType(type)) {
    return failure();
  }
  if (auto function = dyn_cast<FunctionType>(type)) {
    llvm::append_range(operands, function.getInputs());
    llvm::append_range(results, function.getResults());
    return success();
  }
  if (succeeded(parser.parseOptionalKeyword("into"))) {
    operands.push_back(type);
    return failure(parser.parseType(operands.emplace_back()) ||
                   parser.parseArrowTypeList(results));
  }
  operands.assign(operandCount, type);
  results.push_back(type);
  return success();
}

ParseResult parseOp(OpAsmParser &parser, OperationState &state) {
  SMLoc start = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  SmallVector<Type> operandTypes;
  if (parser.parseOperandList(operands,
                              OpAsmParser::Delimiter::OptionalParen) ||
      (operands.empty() && parser.parseOperandList(operands)) ||
      parser.parseOptionalAttrDict(state.attributes) ||
      parseSignature(parser, operands.size(), operandTypes, state.types) ||
      parser.resolveOperands(operands, operandTypes, start, state.operands)) {
    return failure();
  }
  return state.name.verifyInherentAttrs(state.attributes, [&] {
    return parser.emitError(start) << "'" << state.name << "' op ";
  });
}

void printOp(OpAsmPrinter &printer, Operation *op) {
  if (op->getNumOperands() != 0) {
    printer << ' ' << op->getOperands();
  }
  printer.printOptionalAttrDict(op->getAttrDictionary().getValue());
  printer << " : ";
  if (op->getNumResults() == 1 &&
      llvm::all_of(op->getOperandTypes(), [&](Type type) {
        return type == op->getResult(0).getType();
      })) {
    printer << op->getResult(0).getType();
  } else {
    printer.printFunctionalType(op);
  }
}

LogicalResult detail::verifyElementwise(Operation *op) {
  FailureOr<Shape> shape = Shape();
  for (Value operand : op->getOperands()) {
    shape = inferBroadcast(op, *shape, getShape(operand));
    if (failed(shape)) {
      return failure();
    }
  }
  return checkResult(op, shape);
}

LogicalResult detail::verifyReduction(Operation *op) {
  ArrayRef<int64_t> shape = getShape(op->getOperand(0));
  if (Attribute axes = op->getAttr("dim_arg");
      axes && failed(checkAxes(op, getIntegers(axes), shape.size()))) {
    return failure();
  }
  return checkResult(
      op, inferReduction(shape, getReducedAxes(op), isSet(op, "keep_dim")));
}

LogicalResult detail::verifyFilled(Operation *op) {
  Attribute shape = op->getAttr("shape");
  return shape ? checkResult(op, getIntegers(shape)) : success();
}

} // namespace mlir::tt::ttir
