// What makes each op valid, and the syntax of `remap`.
#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TT/Programs.h"

namespace mlir::tt::core {

static LogicalResult checkTensor(Operation *op, StringRef role, Value tensor,
                                 ArrayRef<int64_t> shape, Type element) {
  if (getShape(tensor) == shape && getElementType(tensor) == element) {
    return success();
  }
  return op->emitOpError("needs its ")
         << role << " to be " << RankedTensorType::get(shape, element)
         << ", not " << tensor.getType();
}

static LogicalResult checkLike(Operation *op, StringRef role, Value tensor,
                               Value like) {
  return checkTensor(op, role, tensor, getShape(like), getElementType(like));
}

static LogicalResult checkAxis(Operation *op, uint64_t axis, Value tensor) {
  if (axis < getShape(tensor).size()) {
    return success();
  }
  return op->emitOpError("has no axis ") << static_cast<int64_t>(axis);
}

LogicalResult ConstantOp::verify() {
  if (!isa<DenseIntOrFPElementsAttr>(getValue())) {
    return emitOpError("needs its value written as dense<...> numbers");
  }
  return success();
}

LogicalResult verifyPrimitive(Operation *op, Fn fn, ArrayRef<Type> operands,
                              Type result) {
  const Primitive &primitive = getPrimitive(fn);
  auto refuse = [&] { return op->emitOpError() << stringifyFn(fn) << " "; };
  if (operands.size() != primitive.arity) {
    return refuse() << "takes " << primitive.arity << " operand(s)";
  }
  if (fn == Fn::Where && !operands.consume_front().isInteger(1)) {
    return refuse() << "takes a condition of i1";
  }
  Type type = operands.front();
  if (!llvm::all_equal(operands)) {
    return refuse() << "takes operands of one type, not " << type << " and "
                    << operands.back();
  }
  if (!primitive.takes(type)) {
    return refuse() << "does not take " << type;
  }
  if (fn == Fn::BitcastConvert &&
      type.getIntOrFloatBitWidth() != result.getIntOrFloatBitWidth()) {
    return refuse() << "needs types of one width";
  }
  if (primitive.has(Primitive::Tests)) {
    type = IntegerType::get(op->getContext(), 1);
  }
  if (!primitive.has(Primitive::Converts) && result != type) {
    return refuse() << "gives " << type << ", not " << result;
  }
  return success();
}

LogicalResult ElementwiseOp::verify() {
  for (Value input : getInputs()) {
    if (failed(checkTensor(*this, "operand", input, getType().getShape(),
                           getElementType(input)))) {
      return failure();
    }
  }
  return verifyPrimitive(*this, getFn(),
                         llvm::map_to_vector(getInputs(), getElementType),
                         getType().getElementType());
}

LogicalResult ReduceOp::verify() {
  int64_t previous = -1;
  for (int64_t axis : getAxes()) {
    if (failed(checkAxis(*this, axis, getInput()))) {
      return failure();
    }
    if (axis <= std::exchange(previous, axis)) {
      return emitOpError("needs its axes in ascending order");
    }
  }
  return checkTensor(*this, "result", *this,
                     inferReduction(getShape(getInput()), getAxes(), true),
                     getElementType(getInput()));
}

int64_t ReduceOp::countTerms() {
  return countElements(pick(getShape(getInput()), getAxes()));
}

LogicalResult ContractOp::verify() {
  Shape shape(getType().getShape());
  if (shape.size() < 2 || getRank(getLhs()) == 0) {
    return emitOpError("takes and gives matrices");
  }
  Type type = getElementType(getLhs());
  Shape lhs = shape;
  Shape rhs = shape;
  lhs.back() = rhs.end()[-2] = getDepth();
  Type result = getType().getElementType() == widen(type) ? widen(type) : type;
  return failure(failed(checkTensor(*this, "lhs", getLhs(), lhs, type)) ||
                 failed(checkTensor(*this, "rhs", getRhs(), rhs, type)) ||
                 failed(checkTensor(*this, "result", *this, shape, result)));
}

bool ContractOp::isExact() {
  return getHolder(getType().getElementType()).isF32() &&
         getChoice(*this, kExactAttr).value_or(!allowsFastMath(*this));
}

std::optional<DataType> ContractOp::getBlockFloats() {
  Value weight = getRhs();
  while (isRemapOrCast(weight.getDefiningOp())) {
    weight = weight.getDefiningOp()->getOperand(0);
  }
  auto argument = dyn_cast<BlockArgument>(weight);
  if (argument && isOnDevice(argument.getType())) {
    DataType format = DeviceLayout(getTensorType(argument)).format;
    return isBlockFloat(format) ? std::optional(format) : std::nullopt;
  }
  return argument && asksForBlockFloats(argument) &&
                 !needsHolder(argument.getType()) && getDepth() % kTileSide == 0
             ? symbolizeDataType(getWeightDtype(argument))
             : std::nullopt;
}

LogicalResult ScanOp::verify() {
  return failure(failed(checkAxis(*this, getAxis(), getInput())) ||
                 failed(checkLike(*this, "result", *this, getInput())));
}

LogicalResult SortOp::verify() {
  return failure(
      failed(checkAxis(*this, getAxis(), getInput())) ||
      failed(checkLike(*this, "values", getValues(), getInput())) ||
      failed(checkTensor(*this, "indices", getIndices(), getShape(getInput()),
                         getElementType(getIndices()))));
}

LogicalResult ScatterOp::verify() {
  ArrayRef<int64_t> shape = getShape(getPositions());
  ArrayRef<int64_t> whole = getShape(getInput());
  if (shape.size() != whole.size() ||
      llvm::any_of(getOtherAxes(whole.size(), getAxis()),
                   [&](int64_t axis) { return shape[axis] > whole[axis]; })) {
    return emitOpError("needs positions that fit the input's other axes");
  }
  return failure(failed(checkAxis(*this, getAxis(), getInput())) ||
                 failed(checkTensor(*this, "updates", getUpdates(), shape,
                                    getElementType(getInput()))) ||
                 failed(checkLike(*this, "result", *this, getInput())));
}

LogicalResult ToLayoutOp::verify() {
  return checkLike(*this, "input", getInput(), *this);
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
  if (getIndexLimits().size() != symbols ||
      llvm::any_of(getIndexLimits(), [](int64_t limit) { return limit < 0; })) {
    return emitOpError("needs a limit, not below 0, for each index tensor");
  }
  return success();
}

} // namespace mlir::tt::core
