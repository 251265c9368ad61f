#include "compiler/Transforms/WordPairs.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt {

using namespace ttir;
using ShiftLeftOp = LogicalLeftShiftOp;
using ShiftRightOp = LogicalRightShiftOp;

Value WordPairs::asUnsigned(Value x) {
  return b.cast(x, b.getBuilder().getIntegerType(32, /*isSigned=*/false));
}

Words WordPairs::constant(Value like, int64_t value) {
  auto word = [&](int64_t bits) {
    return b.broadcast(b.scalar(static_cast<int32_t>(bits), b.getI32()),
                       getShape(like));
  };
  return {word(value), word(value >> 32)};
}

Words WordPairs::extend(Value low) {
  return {low, isUnsigned ? constant(low, 0).high
                          : b.apply<RightShiftOp>(low, 31.0)};
}

Value WordPairs::saturate(Words x) {
  Value sign = b.apply<RightShiftOp>(x.low, 31.0);
  if (isUnsigned) {
    Value fits = b.apply<EqOp>(b.apply<BitwiseOrOp>(x.high, sign), 0.0);
    return b.apply<WhereOp>(fits, x.low, double{INT32_MAX});
  }
  Value limit = b.apply<BitwiseXorOp>(b.apply<RightShiftOp>(x.high, 31.0),
                                      double{INT32_MAX});
  return b.apply<WhereOp>(b.apply<EqOp>(x.high, sign), x.low, limit);
}

Words WordPairs::add(Words x, Words y) {
  Value low = b.apply<AddOp>(x.low, y.low);
  Value carry = asSigned(b.apply<LtOp>(asUnsigned(low), asUnsigned(x.low)));
  return {low, b.apply<AddOp>(b.apply<AddOp>(x.high, y.high), carry)};
}

Words WordPairs::subtract(Words x, Words y) {
  Value borrow = asSigned(b.apply<LtOp>(asUnsigned(x.low), asUnsigned(y.low)));
  return {b.apply<SubtractOp>(x.low, y.low),
          b.apply<SubtractOp>(b.apply<SubtractOp>(x.high, y.high), borrow)};
}

Words WordPairs::multiply(Words x, Words y) {
  auto top = [&](Value word) { return b.apply<ShiftRightOp>(word, 16.0); };
  auto bottom = [&](Value word) {
    return b.apply<BitwiseAndOp>(word, 65535.0);
  };
  auto multiplyAdd = [&](Value p, Value q, Value addend) {
    return b.apply<AddOp>(b.apply<MultiplyOp>(p, q), addend);
  };
  // The high half of the low words' product, by 16-bit digits. No sum wraps.
  Value first = top(b.apply<MultiplyOp>(bottom(x.low), bottom(y.low)));
  Value second = multiplyAdd(top(x.low), bottom(y.low), first);
  Value third = multiplyAdd(bottom(x.low), top(y.low), bottom(second));
  Value high = multiplyAdd(top(x.low), top(y.low),
                           b.apply<AddOp>(top(second), top(third)));
  high = multiplyAdd(x.low, y.high, high);
  return {b.apply<MultiplyOp>(x.low, y.low), multiplyAdd(x.high, y.low, high)};
}

Words WordPairs::select(Value condition, Words x, Words y) {
  return {b.apply<WhereOp>(condition, x.low, y.low),
          b.apply<WhereOp>(condition, x.high, y.high)};
}

Value WordPairs::less(Words x, Words y) {
  Value byLow = b.apply<LtOp>(asUnsigned(x.low), asUnsigned(y.low));
  Value byHigh = b.apply<LtOp>(ordered(x.high), ordered(y.high));
  return b.apply<WhereOp>(b.apply<EqOp>(x.high, y.high), byLow, byHigh);
}

Value WordPairs::equal(Words x, Words y) {
  Value lows = b.apply<EqOp>(x.low, y.low);
  return b.apply<LogicalAndOp>(lows, b.apply<EqOp>(x.high, y.high));
}

// A 32-bit shift by less than 0 or more than 31 moves every bit out, which
// spares these a test of the count.
Words WordPairs::shiftLeft(Words x, Value count) {
  Value carried =
      b.apply<ShiftRightOp>(x.low, b.apply<SubtractOp>(32.0, count));
  Value moved = b.apply<ShiftLeftOp>(x.low, b.apply<SubtractOp>(count, 32.0));
  Value high =
      b.apply<BitwiseOrOp>(b.apply<ShiftLeftOp>(x.high, count), carried);
  return {b.apply<ShiftLeftOp>(x.low, count),
          b.apply<BitwiseOrOp>(high, moved)};
}

Words WordPairs::shiftRight(Words x, Value count, bool keepsSign) {
  auto shiftHigh = [&](Value by) {
    return keepsSign ? b.apply<RightShiftOp>(x.high, by)
                     : b.apply<ShiftRightOp>(x.high, by);
  };
  Value carried =
      b.apply<ShiftLeftOp>(x.high, b.apply<SubtractOp>(32.0, count));
  Value near =
      b.apply<BitwiseOrOp>(b.apply<ShiftRightOp>(x.low, count), carried);
  Value far = shiftHigh(b.apply<SubtractOp>(count, 32.0));
  return {b.apply<WhereOp>(b.apply<LtOp>(asUnsigned(count), 32.0), near, far),
          shiftHigh(count)};
}

/// Sums the low words in digits that are too short to overflow.
Words WordPairs::sum(Words x, ArrayRef<int64_t> axes) {
  unsigned width =
      32 - llvm::Log2_64_Ceil(countElements(pick(getShape(x.low), axes)));
  Value high = b.reduce<SumOp>(x.high, axes);
  Words total = {constant(high, 0).low, high};
  for (unsigned first = 0; first < 32; first += width) {
    auto place = static_cast<double>(first);
    Value digits =
        b.apply<BitwiseAndOp>(b.apply<ShiftRightOp>(x.low, place),
                              std::ldexp(1, static_cast<int>(width)) - 1);
    Value part = b.reduce<SumOp>(digits, axes);
    total = add(total, {b.apply<ShiftLeftOp>(part, place),
                        b.apply<ShiftRightOp>(part, 32 - place)});
  }
  return total;
}

Words WordPairs::extreme(StringRef reduction, Words x, ArrayRef<int64_t> axes) {
  Value high = asSigned(b.reduce(reduction, ordered(x.high), axes));
  Value lows = asUnsigned(x.low);
  Value neutral = b.scalar(getIdentity(reduction, getElementType(lows)),
                           getElementType(lows));
  lows = b.apply<WhereOp>(b.apply<EqOp>(x.high, high), lows, neutral);
  return {asSigned(b.reduce(reduction, lows, axes)), high};
}

/// Two parts of 24 bits are each exact, so their sum rounds once. A longer
/// value first drops 16 bits, of which only "not all zero" can matter.
Value WordPairs::toFloat(Words x) {
  Type f32 = b.getBuilder().getF32Type();
  auto shiftHigh = [&](double by) {
    return isUnsigned ? b.apply<ShiftRightOp>(x.high, by)
                      : b.apply<RightShiftOp>(x.high, by);
  };
  auto join = [&](double dropped, Value rest) {
    return b.apply<BitwiseOrOp>(b.apply<ShiftLeftOp>(x.high, 32 - dropped),
                                rest);
  };
  auto convert = [&](Value top, Value bottom) {
    Value scaled = b.apply<MultiplyOp>(b.cast(top, f32), 0x1p24);
    return b.apply<AddOp>(
        scaled, b.cast(b.apply<BitwiseAndOp>(bottom, 0x1p24 - 1), f32));
  };
  Value whole = convert(join(24, b.apply<ShiftRightOp>(x.low, 24.0)), x.low);
  Value inexact =
      asSigned(b.apply<NeOp>(b.apply<ShiftLeftOp>(x.low, 16.0), 0.0));
  Value cut = convert(
      shiftHigh(8), b.apply<BitwiseOrOp>(
                        join(16, b.apply<ShiftRightOp>(x.low, 16.0)), inexact));
  Value isShort = b.apply<EqOp>(shiftHigh(15), shiftHigh(32));
  return b.apply<WhereOp>(isShort, whole, b.apply<MultiplyOp>(cut, 0x1p16));
}

Words WordPairs::fromFloat(Value x) {
  Value size = isUnsigned ? x : b.apply<AbsOp>(x);
  Value high = asUnsigned(b.apply<MultiplyOp>(size, 0x1p-32));
  Value rest = b.apply<SubtractOp>(
      size, b.apply<MultiplyOp>(b.cast(high, getElementType(x)), 0x1p32));
  Words result = {asSigned(asUnsigned(rest)), asSigned(high)};
  if (isUnsigned) {
    return select(b.apply<GeOp>(x, 0x1p64), constant(x, -1), result);
  }
  result =
      select(b.apply<LtOp>(x, 0.0), subtract(constant(x, 0), result), result);
  result = select(b.apply<GeOp>(x, 0x1p63), constant(x, INT64_MAX), result);
  return select(b.apply<LeOp>(x, -0x1p63), constant(x, INT64_MIN), result);
}

Words WordPairs::apply(Operation *op, ArrayRef<Words> operands) {
  Words x = operands.front();
  Words y = operands.back();
  StringRef name = op->getName().getStringRef();
  Words zero = constant(x.low, 0);
  auto negated = [&](Value condition) {
    return Words{b.apply<LogicalNotOp>(condition)};
  };
  return TypeSwitch<Operation *, Words>(op)
      .Case<BitwiseAndOp, BitwiseOrOp, BitwiseXorOp>([&](auto) {
        return Words{b.apply(name, {x.low, y.low}),
                     b.apply(name, {x.high, y.high})};
      })
      .Case([&](BitwiseNotOp) {
        return Words{b.apply(name, {x.low}), b.apply(name, {x.high})};
      })
      .Case([&](AbsOp) { return select(less(x, zero), subtract(zero, x), x); })
      .Case([&](AddOp) { return add(x, y); })
      .Case([&](EqOp) { return Words{equal(x, y)}; })
      .Case([&](GeOp) { return negated(less(x, y)); })
      .Case([&](GtOp) { return Words{less(y, x)}; })
      .Case([&](LeOp) { return negated(less(y, x)); })
      .Case([&](LtOp) { return Words{less(x, y)}; })
      .Case([&](MaximumOp) { return select(less(x, y), y, x); })
      .Case([&](MinimumOp) { return select(less(x, y), x, y); })
      .Case([&](MultiplyOp) { return multiply(x, y); })
      .Case([&](NeOp) { return negated(equal(x, y)); })
      .Case([&](NegOp) { return subtract(zero, x); })
      .Case([&](ReluOp) { return select(less(x, zero), zero, x); })
      .Case(
          [&](RightShiftOp) { return shiftRight(x, saturate(y), !isUnsigned); })
      .Case([&](ShiftLeftOp) { return shiftLeft(x, saturate(y)); })
      .Case([&](ShiftRightOp) { return shiftRight(x, saturate(y), false); })
      .Case([&](SignOp) { return extend(b.apply<SignOp>(saturate(x))); })
      .Case([&](SubtractOp) { return subtract(x, y); })
      .Case([&](SumOp) { return sum(x, getReducedAxes(op)); })
      .Case([&](WhereOp) { return select(x.low, operands[1], y); })
      .Case<MaxOp, MinOp>(
          [&](auto) { return extreme(name, x, getReducedAxes(op)); })
      .DefaultUnreachable("Narrowness::canSplit allows an op with no rule");
}

} // namespace mlir::tt
