#include "compiler/Transforms/Reference/Term.h"

namespace mlir::tt::core {

static Operation *copy(Operation *op, ValueRange operands, Type floats) {
  Operation *copy = OpBuilder(op).clone(*op);
  copy->setOperands(operands);
  for (Value result :
       llvm::make_filter_range(copy->getResults(), holdsFloats)) {
    result.setType(RankedTensorType::get(getShape(result), floats));
  }
  return copy;
}

ResultRange retype(GraphBuilder &b, Operation *op, ValueRange operands,
                   Type type) {
  auto convert = [&](Value x) { return holdsFloats(x) ? b.cast(x, type) : x; };
  return copy(op, llvm::map_to_vector(operands, convert), type)->getResults();
}

ResultRange evaluateFinely(GraphBuilder &b, Operation *op,
                           ValueRange operands) {
  Builder &builder = b.getBuilder();
  if (!isa<ContractOp>(op) || !getElementType(op->getOperand(0)).isFloat(16)) {
    return retype(b, op, operands, builder.getF64Type());
  }
  // Weights may fill most of the host's memory, so they grow no more than need
  // be. An f32 has 13 bits more than the finer of these types.
  bool areNarrow = llvm::all_of(operands, [&](Value x) {
    return getElementType(x) == getElementType(op->getOperand(0));
  });
  return areNarrow ? copy(op, operands, builder.getF32Type())->getResults()
                   : retype(b, op, operands, builder.getF32Type());
}

} // namespace mlir::tt::core
