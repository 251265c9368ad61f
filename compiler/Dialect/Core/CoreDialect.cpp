#include "compiler/Dialect/Core/CoreOps.h"
#include "schema/SfpuCosts.h"

#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt::core {

static constexpr SfpuFunction describe(tw::detail::Op op) {
  SfpuFunction function{tw::detail::nameOf(op), {}};
  static_assert(function.cycles.size() == tw::Bool + 1);
  for (tw::Type type : {tw::F32, tw::BF16, tw::I32, tw::U32, tw::Bool}) {
    // A cast is priced as the usual one, to bf16.
    int variant = op == tw::detail::Op::typecast ? tw::BF16 : 0;
    function.cycles[type] =
        accepts(op, type) ? tilewright::perf::getSfpuCycles({op, type, variant})
                          : 0;
  }
  return function;
}

ParseResult parseSignature(OpAsmParser &parser,
                           ArrayRef<OpAsmParser::UnresolvedOperand> operands,
                           SmallVectorImpl<Type> &inputs, Type &result) {
  if (parser.parseType(result)) {
    return failure();
  }
  auto function = dyn_cast<FunctionType>(result);
  if (function && function.getNumResults() == 1) {
    llvm::append_range(inputs, function.getInputs());
    result = function.getResult(0);
  } else {
    inputs.assign(operands.size(), result);
  }
  return success();
}

void printSignature(OpAsmPrinter &printer, Operation *op, ValueRange,
                    TypeRange inputs, Type result) {
  if (llvm::all_of(inputs, [&](Type input) { return input == result; })) {
    printer << result;
  } else {
    printer.printFunctionalType(op);
  }
}

} // namespace mlir::tt::core

#include "compiler/Dialect/Core/CoreDialect.cpp.inc"
#include "compiler/Dialect/Core/CoreEnums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/Core/CoreAttrs.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Core/CoreOps.cpp.inc"

namespace mlir::tt::core {

void CoreDialect::initialize() {
  addAttributes<FnAttr>();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/Core/CoreOps.cpp.inc"
      >();
}

Operation *CoreDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                            Type type, Location loc) {
  auto elements = dyn_cast<DenseElementsAttr>(value);
  return elements && elements.getType() == type
             ? ConstantOp::create(builder, loc, elements)
             : nullptr;
}

const Primitive &getPrimitive(Fn fn) {
  return ElementwiseOp::getPrimitives()[static_cast<size_t>(fn)];
}

bool Primitive::takes(Type element) const {
  switch (operands) {
  case Operands::Floats:
    return element.isFloat();
  case Operands::Integers:
    return element.isInteger() && !element.isInteger(1);
  case Operands::Numbers:
    return !element.isInteger(1);
  case Operands::Truths:
    return element.isInteger(1);
  case Operands::Any:
    return true;
  }
}

TypedAttr getIdentity(Fn combiner, Type type) {
  if (combiner == Fn::Maximum || combiner == Fn::Minimum) {
    return combiner == Fn::Maximum ? getLowest(type) : getHighest(type);
  }
  Builder builder(type.getContext());
  return castScalar(builder.getI64IntegerAttr(combiner == Fn::Multiply), type);
}

} // namespace mlir::tt::core
