#include "compiler/Import/StableHLO/Body.h"

#include "mlir/IR/IRMapping.h"

namespace mlir::tt::stablehlo {

/// The ops before the return, which MLIR does not know to be a terminator.
static auto getSteps(Block &block) { return llvm::drop_end(block); }

/// On scalars, these change nothing.
static bool isCopy(Op op) {
  return llvm::is_contained({"broadcast_in_dim", "reshape", "transpose"},
                            op.getName());
}

static bool isScalar(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() == 0;
}

/// Gives the tensor that stands for each of the block's values.
static FailureOr<IRMapping> run(TTIRBuilder &b, Block &block,
                                ValueRange arguments) {
  IRMapping values;
  values.map(block.getArguments(), arguments);
  for (Operation &each : getSteps(block)) {
    Op op(&each);
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return values.lookupOrDefault(operand);
    });
    FailureOr<Value> result =
        op.getName() == "constant"
            ? b.emit("constant", op.getType(), {},
                     NamedAttribute("value", op->getAttr("value")))
        : isCopy(op) ? operands.front()
        : op.getName() == "bitcast_convert"
            ? Value(b(operands.front()).as(op.getType().getElementType()))
            : lowerElementwise(b, op, operands);
    if (failed(result)) {
      return failure();
    }
    if (getElementType(*result) != op.getType().getElementType()) {
      return op->emitOpError("gives ")
             << getElementType(*result) << ", but declares " << op.getType();
    }
    values.map(op->getResult(0), *result);
  }
  return values;
}

FailureOr<Body> Body::read(Op op, unsigned region, ArrayRef<Type> arguments,
                           ArrayRef<Type> results) {
  Block &block = op->getRegion(region).front();
  auto asScalars = [](ArrayRef<Type> types) {
    return llvm::map_to_vector(types, [](Type type) -> Type {
      return RankedTensorType::get({}, type);
    });
  };
  if (!llvm::equal(block.getArgumentTypes(), asScalars(arguments)) ||
      !llvm::equal(block.back().getOperandTypes(), asScalars(results))) {
    return op->emitOpError("needs region ")
           << region << " to have the type "
           << FunctionType::get(op->getContext(), asScalars(arguments),
                                asScalars(results));
  }
  for (Operation &each : getSteps(block)) {
    Op inner(&each);
    if (!isStableHLO(inner) || !llvm::all_of(each.getResultTypes(), isScalar) ||
        !llvm::all_of(each.getOperandTypes(), isScalar) ||
        !(inner.getDefinition().domain != OpDefinition::NotElementwise ||
          isCopy(inner) ||
          llvm::is_contained({"bitcast_convert", "constant"},
                             inner.getName()))) {
      return each.emitOpError("cannot be in the body of '")
             << op->getName() << "', which may have only elementwise ops on "
             << "scalars";
    }
  }
  // A trial finds what the rules refuse, so that applying it cannot fail.
  TTIRBuilder trial(op);
  auto zeros = llvm::map_to_vector(
      arguments, [&](Type type) { return trial.scalar(0, type); });
  if (failed(run(trial, block, zeros))) {
    return failure();
  }
  return Body(&block);
}

FailureOr<Body> Body::readCombiner(Op op, unsigned region, unsigned count) {
  if (op->getNumResults() != count) {
    return op->emitOpError("needs ") << count << " result(s)";
  }
  auto types = llvm::map_to_vector(
      op->getResults(), [](Value result) { return getElementType(result); });
  return read(op, region, llvm::to_vector(llvm::concat<Type>(types, types)),
              types);
}

Value Body::getResult(unsigned result) const {
  return block->back().getOperand(result);
}

Type Body::getResultType(unsigned result) const {
  return getElementType(getResult(result));
}

Values Body::apply(TTIRBuilder &b, ValueRange arguments) const {
  IRMapping values = *run(b, *block, arguments);
  return llvm::map_to_vector<2>(block->back().getOperands(), [&](Value result) {
    return b.broadcast(values.lookupOrDefault(result),
                       getShape(arguments.front()));
  });
}

Values Body::apply(TTIRBuilder &b, ValueRange left, ValueRange right) const {
  Values arguments(left);
  llvm::append_range(arguments, right);
  return apply(b, arguments);
}

Value Body::evaluate(TTIRBuilder &b, ValueRange arguments, Value wanted) const {
  return b.broadcast(run(b, *block, arguments)->lookupOrDefault(wanted),
                     getShape(arguments.front()));
}

std::string Body::spell(Value value, unsigned partner) const {
  // Shared values would make the text grow without limit.
  constexpr size_t kLongest = 1000;
  DenseMap<Value, std::string> texts;
  auto textOf = [&](Value each) {
    auto found = texts.find(each);
    return found != texts.end()
               ? found->second
               : "%" + llvm::utohexstr(reinterpret_cast<uintptr_t>(
                           each.getAsOpaquePointer()));
  };
  for (BlockArgument argument : block->getArguments()) {
    texts[argument] = std::to_string(argument.getArgNumber() ^ partner);
  }
  for (Operation &each : getSteps(*block)) {
    Op op(&each);
    std::string text;
    llvm::raw_string_ostream stream(text);
    if (op.getName() == "compare") {
      stream << op.getText("comparison_direction")
             << (op.getText("compare_type") == "TOTALORDER" ? "!" : "");
    } else if (llvm::is_contained({"bitcast_convert", "constant", "convert",
                                   "reduce_precision"},
                                  op.getName())) {
      stream << op.getName() << op.getType() << op->getAttrDictionary();
    } else {
      stream << op.getName();
    }
    stream << "("
           << llvm::join(llvm::map_to_vector(op->getOperands(), textOf), ",")
           << ")";
    if (text.size() <= kLongest) {
      texts[op->getResult(0)] = text;
    }
  }
  return textOf(value);
}

std::optional<unsigned> Body::findSide(Value value) const {
  // A bit for each side.
  DenseMap<Value, unsigned> sides;
  for (BlockArgument argument : block->getArguments()) {
    sides[argument] = 1U << (argument.getArgNumber() % 2);
  }
  for (Operation &op : getSteps(*block)) {
    unsigned all = 0;
    for (Value operand : op.getOperands()) {
      all |= sides.lookup(operand);
    }
    sides[op.getResult(0)] = all;
  }
  unsigned found = sides.lookup(value);
  return found == 1 || found == 2 ? std::optional(found - 1) : std::nullopt;
}

std::optional<Fn> Body::findCombiner(unsigned result) const {
  Operation *step = getResult(result).getDefiningOp();
  unsigned count = block->getNumArguments() / 2;
  if (!step || step->getBlock() != block || step->getNumOperands() != 2 ||
      !llvm::is_contained(step->getOperands(), block->getArgument(result)) ||
      !llvm::is_contained(step->getOperands(),
                          block->getArgument(count + result))) {
    return std::nullopt;
  }
  llvm::StringSwitch<std::optional<Fn>> name(Op(step).getName());
  if (getResultType(result).isInteger(1)) {
    return name.Cases({"add", "maximum", "or"}, Fn::Maximum)
        .Cases({"and", "minimum", "multiply"}, Fn::Minimum)
        .Default(std::nullopt);
  }
  return name.Case("add", Fn::Add)
      .Case("multiply", Fn::Multiply)
      .Case("maximum", Fn::Maximum)
      .Case("minimum", Fn::Minimum)
      .Default(std::nullopt);
}

bool isIdentity(Fn combiner, Value value) {
  TypedAttr element = findSplat(value);
  return element &&
         (element == core::getIdentity(combiner, element.getType()) ||
          (combiner == Fn::Add && getNumber(element) == 0));
}

} // namespace mlir::tt::stablehlo
