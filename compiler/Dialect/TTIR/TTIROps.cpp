#include "compiler/Dialect/TTIR/TTIROps.h"

#include "compiler/Dialect/TTIR/Registration.h"

#define GET_OP_CLASSES
#include "compiler/Dialect/TTIR/TTIROps.cpp.inc"

namespace mlir::tt::ttir {

void TTIRDialect::initialize() {
  detail::registerOps<
#define GET_OP_LIST
#include "compiler/Dialect/TTIR/TTIROps.cpp.inc"
      >(*this);
  registerElementwiseOps();
  registerCompositeOps();
  // Older names reach the import as unknown ops.
  allowUnknownOperations();
}

TypedAttr getIdentity(StringRef reduction, Type type) {
  if (reduction == MaxOp::getOperationName()) {
    return getLowest(type);
  }
  if (reduction == MinOp::getOperationName()) {
    return getHighest(type);
  }
  Builder builder(type.getContext());
  return castScalar(
      builder.getI64IntegerAttr(reduction == ProdOp::getOperationName()), type);
}

void MatmulOp::build(OpBuilder &builder, OperationState &state, Type type,
                     Value a, Value b, bool transposeA, bool transposeB) {
  state.addTypes(type);
  state.addOperands({a, b});
  auto &properties = state.getOrAddProperties<Properties>();
  properties.transpose_a = transposeA ? builder.getBoolAttr(true) : nullptr;
  properties.transpose_b = transposeB ? builder.getBoolAttr(true) : nullptr;
}

LogicalResult MatmulOp::verify() {
  return checkResult(*this,
                     inferMatmul(*this, getShape(getA()), getShape(getB()),
                                 getTransposeA(), getTransposeB()));
}

void ConstantOp::build(OpBuilder &, OperationState &state,
                       DenseElementsAttr value) {
  state.addTypes(value.getType());
  state.getOrAddProperties<Properties>().value = value;
}

LogicalResult ConstantOp::verify() {
  auto value = dyn_cast<DenseIntOrFPElementsAttr>(getValue());
  if (!value || !isElementType(value.getElementType())) {
    return emitOpError("needs its value written as dense<...> numbers");
  }
  return checkResult(*this, Shape(value.getType().getShape()));
}

LogicalResult BitcastConvertOp::verify() {
  if (getInput().getType().getElementTypeBitWidth() !=
      getType().getElementTypeBitWidth()) {
    return emitOpError("needs element types of one width");
  }
  return success();
}

LogicalResult ToLayoutOp::verify() {
  return checkResult(*this, Shape(getShape(getInput())));
}

IntegerSet RemapOp::getTrueGuard(MLIRContext *context, unsigned rank,
                                 unsigned symbols) {
  return IntegerSet::get(rank, symbols, getAffineConstantExpr(0, context),
                         /*eqFlags=*/true);
}

AffineMap RemapOp::getMap(unsigned source) {
  return cast<AffineMapAttr>(getMaps()[source]).getValue();
}

IntegerSet RemapOp::getGuard(unsigned source) {
  return cast<IntegerSetAttr>(getGuards()[source]).getValue();
}

AffineMap RemapOp::getIndexMap(unsigned index) {
  return cast<AffineMapAttr>(getIndexMaps()[index]).getValue();
}

void RemapOp::build(OpBuilder &builder, OperationState &state, Type type,
                    Value source, AffineMap map) {
  build(builder, state, type, ValueRange(source), map,
        getTrueGuard(builder.getContext(), map.getNumDims()));
}

void RemapOp::build(OpBuilder &builder, OperationState &state, Type type,
                    ValueRange sources, ArrayRef<AffineMap> maps,
                    ArrayRef<IntegerSet> guards, ValueRange indices,
                    ArrayRef<AffineMap> indexMaps,
                    ArrayRef<int64_t> indexLimits) {
  state.addTypes(type);
  state.addOperands(sources);
  state.addOperands(indices);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.operandSegmentSizes = {static_cast<int32_t>(sources.size()),
                                    static_cast<int32_t>(indices.size())};
  properties.maps = builder.getAffineMapArrayAttr(maps);
  properties.guards = builder.getArrayAttr(
      llvm::map_to_vector(guards, [](IntegerSet guard) -> Attribute {
        return IntegerSetAttr::get(guard);
      }));
  properties.index_maps = builder.getAffineMapArrayAttr(indexMaps);
  properties.index_limits = builder.getDenseI64ArrayAttr(indexLimits);
}

ParseResult RemapOp::parse(OpAsmParser &parser, OperationState &state) {
  Builder &builder = parser.getBuilder();
  auto &properties = state.getOrAddProperties<Properties>();
  SMLoc start = parser.getCurrentLocation();
  SmallVector<OpAsmParser::UnresolvedOperand> operands;
  if (parser.parseOperandList(operands) || parser.parseKeyword("by") ||
      parser.parseAttribute(properties.maps) ||
      (succeeded(parser.parseOptionalKeyword("if")) &&
       parser.parseAttribute(properties.guards))) {
    return failure();
  }
  SmallVector<OpAsmParser::UnresolvedOperand> indices;
  SmallVector<int64_t> limits;
  properties.index_maps = builder.getArrayAttr({});
  if (succeeded(parser.parseOptionalKeyword("with")) &&
      (parser.parseOperandList(indices) || parser.parseKeyword("at") ||
       parser.parseAttribute(properties.index_maps) ||
       parser.parseKeyword("limits") ||
       parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
         return parser.parseInteger(limits.emplace_back());
       }))) {
    return failure();
  }
  properties.index_limits = builder.getDenseI64ArrayAttr(limits);
  properties.operandSegmentSizes = {static_cast<int32_t>(operands.size()),
                                    static_cast<int32_t>(indices.size())};
  operands.append(indices);
  SmallVector<Type> types;
  RankedTensorType type;
  if (parser.parseOptionalAttrDict(state.attributes) || parser.parseColon() ||
      parser.parseLParen() || parser.parseTypeList(types) ||
      parser.parseRParen() || parser.parseArrow() || parser.parseType(type)) {
    return failure();
  }
  state.addTypes(type);
  if (!properties.guards) {
    properties.guards = builder.getArrayAttr(IntegerSetAttr::get(
        getTrueGuard(parser.getContext(), type.getRank(), indices.size())));
  }
  return parser.resolveOperands(operands, types, start, state.operands);
}

void RemapOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getSources() << " by " << getMaps();
  if (getSources().size() > 1) {
    printer << " if " << getGuards();
  }
  if (!getIndices().empty()) {
    printer << " with " << getIndices() << " at " << getIndexMaps()
            << " limits " << formatShape(getIndexLimits());
  }
  printer.printOptionalAttrDict(
      llvm::to_vector((*this)->getDiscardableAttrs()));
  printer << " : ";
  printer.printFunctionalType(*this);
}

LogicalResult RemapOp::verify() {
  size_t sources = getSources().size();
  size_t symbols = getIndices().size();
  unsigned rank = getType().getRank();
  if (sources == 0 || getMaps().size() != sources ||
      getGuards().size() != sources) {
    return emitOpError("needs a source, and a map and a guard for each");
  }
  if (getIndexMaps().size() != symbols) {
    return emitOpError("needs an index map for each index tensor");
  }
  auto checkMap = [&](AffineMap map, Value tensor,
                      size_t mapSymbols) -> LogicalResult {
    if (map.getNumDims() != rank || map.getNumSymbols() != mapSymbols ||
        map.getNumResults() != getRank(tensor) ||
        !llvm::all_of(map.getResults(),
                      std::mem_fn(&AffineExpr::isPureAffine))) {
      return emitOpError("needs an affine map from ")
             << rank << " dimensions and " << mapSymbols << " symbols to "
             << getRank(tensor) << " results, but has "
             << AffineMapAttr::get(map);
    }
    return success();
  };
  for (auto [i, source] : llvm::enumerate(getSources())) {
    if (getElementTypeOrSelf(source) != getType().getElementType()) {
      return emitOpError("source ") << i << " has another element type";
    }
    if (getGuard(i).getNumDims() != rank ||
        getGuard(i).getNumSymbols() != symbols ||
        !llvm::all_of(getGuard(i).getConstraints(),
                      std::mem_fn(&AffineExpr::isPureAffine))) {
      return emitOpError("guard ")
             << i << " needs affine constraints on " << rank
             << " dimensions and " << symbols << " symbols";
    }
    if (failed(checkMap(getMap(i), source, symbols))) {
      return failure();
    }
  }
  if (getGuard(sources - 1) != getTrueGuard(getContext(), rank, symbols)) {
    return emitOpError("needs its last guard to be (0 == 0)");
  }
  for (auto [i, index] : llvm::enumerate(getIndices())) {
    if (!getElementTypeOrSelf(index).isInteger()) {
      return emitOpError("index tensor ") << i << " must hold integers";
    }
    if (failed(checkMap(getIndexMap(i), index, 0))) {
      return failure();
    }
  }
  return checkList(*this, "index_limits", getIndexLimits(), symbols, 0);
}

} // namespace mlir::tt::ttir
