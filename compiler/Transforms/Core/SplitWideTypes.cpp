#include "compiler/Analysis/Narrowness.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Passes.h"
#include "compiler/Transforms/Core/WordPairs.h"

namespace mlir::tt {

#define GEN_PASS_DEF_SPLITWIDETYPES
#include "compiler/Passes.h.inc"

namespace {

using namespace core;

RankedTensorType getWordType(Value value) {
  Builder builder(value.getContext());
  return RankedTensorType::get(getShape(value), getElementType(value).isFloat()
                                                    ? Type(builder.getF32Type())
                                                    : builder.getI32Type());
}

class Splitter {
public:
  void run(func::FuncOp program) {
    for (Operation *op : getOpsInOrder(program)) {
      if (!isCore(op) || isa<ToLayoutOp>(op)) {
        joinOperands(op);
        continue;
      }
      facts.add(op);
      if (hasWideTypes(op) && !isa<ConstantOp>(op) && facts.canSplit(op)) {
        rewrite(op);
      } else {
        joinOperands(op);
      }
    }
    // A high word that nothing reads is never computed.
    eraseUnusedOps(program);
  }

private:
  void rewrite(Operation *op) {
    GraphBuilder b(op);
    Value result = op->getResult(0);
    Words words = lower(b, op);
    if (isWide(result.getType())) {
      computed[result] = {words.low,
                          facts.isNarrow(result) ? Value() : words.high};
      return;
    }
    if (getElementType(result).isInteger()) {
      words.low = b.cast(words.low, getElementType(result));
    }
    result.replaceAllUsesWith(words.low);
  }

  void joinOperands(Operation *op) {
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands()) {
      if (Words words = computed.lookup(operand.get()); words.low) {
        operand.set(RepackOp::create(builder, operand.get().getLoc(),
                                     operand.get().getType(), words.low,
                                     words.high, IntegerAttr()));
      }
    }
  }

  /// A value that has no words yet is on the host.
  Words read(GraphBuilder &b, Value value) {
    if (Words words = computed.lookup(value); words.low) {
      return words;
    }
    RankedTensorType type = getWordType(value);
    if (auto constant = value.getDefiningOp<ConstantOp>()) {
      auto elements = cast<DenseElementsAttr>(constant.getValue());
      auto word = [&](unsigned first) {
        return b.constant(
            elements.mapValues(b.getI32(), [&](const APInt &bits) {
              return bits.extractBits(32, first);
            }));
      };
      return type.getElementType().isFloat()
                 ? Words{b.constant(
                       castElements(elements, type.getElementType()))}
                 : Words{word(0), word(32)};
    }
    Words &words = fromHost[value];
    if (!words.low) {
      OpBuilder builder(value.getContext());
      builder.setInsertionPointAfterValue(value);
      auto word = [&](int index) -> Value {
        return RepackOp::create(builder, value.getLoc(), type, value, Value(),
                                builder.getI32IntegerAttr(index));
      };
      words = {word(0), word(1)};
    }
    return words;
  }

  /// A value of any other type is its own low word.
  Value getLow(GraphBuilder &b, Value value) {
    return isWide(value.getType()) ? read(b, value).low : value;
  }

  Words getWords(GraphBuilder &b, Value value) {
    Words words = read(b, value);
    return words.high ? words : WordPairs(b, false).extend(words.low);
  }

  /// The nearest i32, which orders as the value does against any i32 but the
  /// two at the ends.
  Value getSaturated(GraphBuilder &b, Value value) {
    if (!isWide(value.getType()) || facts.isNarrow(value)) {
      return getLow(b, value);
    }
    return WordPairs(b, isUnsigned(getElementType(value)))
        .saturate(getWords(b, value));
  }

  bool isWellWithin(Value value) const {
    return facts.isNarrow(value) &&
           (getElementType(value).isFloat() ||
            (!facts.getRange(value).contains(APInt(64, INT32_MIN, true)) &&
             !facts.getRange(value).contains(APInt(64, INT32_MAX))));
  }

  /// The same op on other operands, which decide its type.
  static Value repeat(Operation *op, ValueRange operands, Type element) {
    OpBuilder builder(op);
    return mlir::clone(
               builder, op,
               RankedTensorType::get(getShape(op->getResult(0)), element),
               operands)
        ->getResult(0);
  }

  Words lowerRemap(GraphBuilder &b, RemapOp op) {
    auto indices = llvm::map_to_vector(
        op.getIndices(), [&](Value index) { return getSaturated(b, index); });
    auto move = [&](function_ref<Value(Value)> part) {
      auto operands = llvm::map_to_vector(op.getSources(), part);
      operands.append(indices);
      return repeat(op, operands, getElementType(operands[0]));
    };
    Value low = move([&](Value source) { return getLow(b, source); });
    if (!isWide(op.getType()) || facts.isNarrow(op.getResult())) {
      return {low};
    }
    return {low, move([&](Value source) { return getWords(b, source).high; })};
  }

  Words lowerCast(GraphBuilder &b, Value input, Value result) {
    Type from = getElementType(input);
    Type to = getElementType(result);
    Type real = to.isF64() ? getWordType(result).getElementType() : to;
    if (from.isFloat()) {
      Value x = getLow(b, input);
      return to.isInteger(64)
                 ? WordPairs(b, isUnsigned(to))
                       .fromFloat(b.cast(x, b.getBuilder().getF32Type()))
                 : Words{b.cast(x, real)};
    }
    WordPairs pairs(b, isUnsigned(from));
    if (!isWide(from)) {
      return to.isFloat() ? Words{b.cast(input, real)}
                          : pairs.extend(b.cast(input, b.getI32()));
    }
    if (to.isInteger(64)) {
      return getWords(b, input);
    }
    if (facts.isNarrow(input) || (to.isInteger() && !to.isInteger(1))) {
      return {b.cast(getLow(b, input), real)};
    }
    Words x = getWords(b, input);
    return {b.cast(to.isFloat() ? pairs.toFloat(x)
                                : b.apply(Fn::BitwiseOr, x.low, x.high),
                   real)};
  }

  Words lower(GraphBuilder &b, Operation *op) {
    Value result = op->getResult(0);
    Value last = op->getOperands().back();
    if (auto remap = dyn_cast<RemapOp>(op)) {
      return lowerRemap(b, remap);
    }
    if (applies(op, Fn::Typecast)) {
      return lowerCast(b, last, result);
    }
    Type element = isWide(result.getType())
                       ? getWordType(result).getElementType()
                       : getElementType(result);
    auto onEach = [&](Value (Splitter::*part)(GraphBuilder &, Value)) -> Words {
      return {repeat(op,
                     llvm::map_to_vector(op->getOperands(),
                                         [&](Value operand) {
                                           return (this->*part)(b, operand);
                                         }),
                     element)};
    };
    // The low word of these depends on low words alone.
    bool wraps = (applies(op, Fn::Add, Fn::BitwiseAnd, Fn::BitwiseNot,
                          Fn::BitwiseOr, Fn::BitwiseXor, Fn::Multiply, Fn::Neg,
                          Fn::Subtract, Fn::Where) ||
                  reduces(op, Fn::Add));
    if (facts.isNarrow(op) || (wraps && facts.isNarrow(result))) {
      return onEach(&Splitter::getLow);
    }
    auto elementwise = dyn_cast<ElementwiseOp>(op);
    if ((elementwise && isComparison(elementwise.getFn()) &&
         llvm::any_of(op->getOperands(),
                      [&](Value x) { return isWellWithin(x); })) ||
        (applies(op, Fn::Maximum, Fn::Minimum, Fn::Sign) &&
         facts.isNarrow(result))) {
      return onEach(&Splitter::getSaturated);
    }
    SmallVector<Words> operands =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) {
          return isWide(operand.getType()) ? getWords(b, operand)
                                           : Words{operand};
        });
    return WordPairs(b, isUnsigned(getElementType(last))).apply(op, operands);
  }

  Narrowness facts;
  DenseMap<Value, Words> computed;
  DenseMap<Value, Words> fromHost;
};

struct SplitWideTypes final : impl::SplitWideTypesBase<SplitWideTypes> {
  void runOnOperation() override {
    for (func::FuncOp program : getPrograms(getOperation())) {
      Splitter().run(program);
    }
  }
};

} // namespace
} // namespace mlir::tt
