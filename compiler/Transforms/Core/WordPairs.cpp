#include "compiler/Transforms/Core/WordPairs.h"

namespace mlir::tt {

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
                          : b.apply(Fn::RightShift, low, 31.0)};
}

Value WordPairs::saturate(Words x) {
  Value sign = b.apply(Fn::RightShift, x.low, 31.0);
  if (isUnsigned) {
    Value fits = b.apply(Fn::Eq, b.apply(Fn::BitwiseOr, x.high, sign), 0.0);
    return b.apply(Fn::Where, fits, x.low, double{INT32_MAX});
  }
  Value limit = b.apply(Fn::BitwiseXor, b.apply(Fn::RightShift, x.high, 31.0),
                        double{INT32_MAX});
  return b.apply(Fn::Where, b.apply(Fn::Eq, x.high, sign), x.low, limit);
}

Words WordPairs::add(Words x, Words y) {
  Value low = b.apply(Fn::Add, x.low, y.low);
  Value carry = asSigned(b.apply(Fn::Lt, asUnsigned(low), asUnsigned(x.low)));
  return {low, b.apply(Fn::Add, b.apply(Fn::Add, x.high, y.high), carry)};
}

Words WordPairs::subtract(Words x, Words y) {
  Value borrow =
      asSigned(b.apply(Fn::Lt, asUnsigned(x.low), asUnsigned(y.low)));
  return {b.apply(Fn::Subtract, x.low, y.low),
          b.apply(Fn::Subtract, b.apply(Fn::Subtract, x.high, y.high), borrow)};
}

Words WordPairs::multiply(Words x, Words y) {
  auto top = [&](Value word) {
    return b.apply(Fn::LogicalRightShift, word, 16.0);
  };
  auto bottom = [&](Value word) {
    return b.apply(Fn::BitwiseAnd, word, 65535.0);
  };
  auto multiplyAdd = [&](Value p, Value q, Value addend) {
    return b.apply(Fn::Add, b.apply(Fn::Multiply, p, q), addend);
  };
  // The high half of the low words' product, by 16-bit digits. No sum wraps.
  Value first = top(b.apply(Fn::Multiply, bottom(x.low), bottom(y.low)));
  Value second = multiplyAdd(top(x.low), bottom(y.low), first);
  Value third = multiplyAdd(bottom(x.low), top(y.low), bottom(second));
  Value high = multiplyAdd(top(x.low), top(y.low),
                           b.apply(Fn::Add, top(second), top(third)));
  high = multiplyAdd(x.low, y.high, high);
  return {b.apply(Fn::Multiply, x.low, y.low),
          multiplyAdd(x.high, y.low, high)};
}

Words WordPairs::select(Value condition, Words x, Words y) {
  return {b.apply(Fn::Where, condition, x.low, y.low),
          b.apply(Fn::Where, condition, x.high, y.high)};
}

Value WordPairs::less(Words x, Words y) {
  Value byLow = b.apply(Fn::Lt, asUnsigned(x.low), asUnsigned(y.low));
  Value byHigh = b.apply(Fn::Lt, ordered(x.high), ordered(y.high));
  return b.apply(Fn::Where, b.apply(Fn::Eq, x.high, y.high), byLow, byHigh);
}

Value WordPairs::equal(Words x, Words y) {
  Value lows = b.apply(Fn::Eq, x.low, y.low);
  return b.apply(Fn::LogicalAnd, lows, b.apply(Fn::Eq, x.high, y.high));
}

// A 32-bit shift by less than 0 or more than 31 moves every bit out, which
// spares these a test of the count.
Words WordPairs::shiftLeft(Words x, Value count) {
  Value carried =
      b.apply(Fn::LogicalRightShift, x.low, b.apply(Fn::Subtract, 32.0, count));
  Value moved =
      b.apply(Fn::LogicalLeftShift, x.low, b.apply(Fn::Subtract, count, 32.0));
  Value high = b.apply(Fn::BitwiseOr,
                       b.apply(Fn::LogicalLeftShift, x.high, count), carried);
  return {b.apply(Fn::LogicalLeftShift, x.low, count),
          b.apply(Fn::BitwiseOr, high, moved)};
}

Words WordPairs::shiftRight(Words x, Value count, bool keepsSign) {
  auto shiftHigh = [&](Value by) {
    return keepsSign ? b.apply(Fn::RightShift, x.high, by)
                     : b.apply(Fn::LogicalRightShift, x.high, by);
  };
  Value carried =
      b.apply(Fn::LogicalLeftShift, x.high, b.apply(Fn::Subtract, 32.0, count));
  Value near = b.apply(Fn::BitwiseOr,
                       b.apply(Fn::LogicalRightShift, x.low, count), carried);
  Value far = shiftHigh(b.apply(Fn::Subtract, count, 32.0));
  return {
      b.apply(Fn::Where, b.apply(Fn::Lt, asUnsigned(count), 32.0), near, far),
      shiftHigh(count)};
}

/// Sums the low words in digits that are too short to overflow.
Words WordPairs::sum(Words x, ArrayRef<int64_t> axes) {
  unsigned width =
      32 - llvm::Log2_64_Ceil(countElements(pick(getShape(x.low), axes)));
  Value high = b.reduce(Fn::Add, x.high, axes);
  Words total = {constant(high, 0).low, high};
  for (unsigned first = 0; first < 32; first += width) {
    auto place = static_cast<double>(first);
    Value digits =
        b.apply(Fn::BitwiseAnd, b.apply(Fn::LogicalRightShift, x.low, place),
                std::ldexp(1, static_cast<int>(width)) - 1);
    Value part = b.reduce(Fn::Add, digits, axes);
    total = add(total, {b.apply(Fn::LogicalLeftShift, part, place),
                        b.apply(Fn::LogicalRightShift, part, 32 - place)});
  }
  return total;
}

Words WordPairs::extreme(Fn reduction, Words x, ArrayRef<int64_t> axes) {
  Value high = asSigned(b.reduce(reduction, ordered(x.high), axes));
  Value lows = asUnsigned(x.low);
  Value neutral = b.scalar(getIdentity(reduction, getElementType(lows)),
                           getElementType(lows));
  lows = b.apply(Fn::Where, b.apply(Fn::Eq, x.high, high), lows, neutral);
  return {asSigned(b.reduce(reduction, lows, axes)), high};
}

/// Two parts of 24 bits are each exact, so their sum rounds once. A longer
/// value first drops 16 bits, of which only "not all zero" can matter.
Value WordPairs::toFloat(Words x) {
  Type f32 = b.getBuilder().getF32Type();
  auto shiftHigh = [&](double by) {
    return isUnsigned ? b.apply(Fn::LogicalRightShift, x.high, by)
                      : b.apply(Fn::RightShift, x.high, by);
  };
  auto join = [&](double dropped, Value rest) {
    return b.apply(Fn::BitwiseOr,
                   b.apply(Fn::LogicalLeftShift, x.high, 32 - dropped), rest);
  };
  auto convert = [&](Value top, Value bottom) {
    Value scaled = b.apply(Fn::Multiply, b.cast(top, f32), 0x1p24);
    return b.apply(Fn::Add, scaled,
                   b.cast(b.apply(Fn::BitwiseAnd, bottom, 0x1p24 - 1), f32));
  };
  Value whole =
      convert(join(24, b.apply(Fn::LogicalRightShift, x.low, 24.0)), x.low);
  Value inexact = asSigned(
      b.apply(Fn::Ne, b.apply(Fn::LogicalLeftShift, x.low, 16.0), 0.0));
  Value cut = convert(
      shiftHigh(8),
      b.apply(Fn::BitwiseOr,
              join(16, b.apply(Fn::LogicalRightShift, x.low, 16.0)), inexact));
  Value isShort = b.apply(Fn::Eq, shiftHigh(15), shiftHigh(32));
  return b.apply(Fn::Where, isShort, whole, b.apply(Fn::Multiply, cut, 0x1p16));
}

Words WordPairs::fromFloat(Value x) {
  Value size = isUnsigned ? x : b.apply(Fn::Abs, x);
  Value high = asUnsigned(b.apply(Fn::Multiply, size, 0x1p-32));
  Value rest =
      b.apply(Fn::Subtract, size,
              b.apply(Fn::Multiply, b.cast(high, getElementType(x)), 0x1p32));
  Words result = {asSigned(asUnsigned(rest)), asSigned(high)};
  if (isUnsigned) {
    return select(b.apply(Fn::Ge, x, 0x1p64), constant(x, -1), result);
  }
  result =
      select(b.apply(Fn::Lt, x, 0.0), subtract(constant(x, 0), result), result);
  result = select(b.apply(Fn::Ge, x, 0x1p63), constant(x, INT64_MAX), result);
  return select(b.apply(Fn::Le, x, -0x1p63), constant(x, INT64_MIN), result);
}

/// Each round takes off all but 2^-20 of what is left, by an estimate in f32
/// that errs low. Four leave less than twice the divisor.
std::pair<Words, Words> WordPairs::divideUnsigned(Words x, Words y) {
  WordPairs plain(b, /*isUnsigned=*/true);
  Value inverse = b.apply(Fn::Div, 1 - 0x1p-21, plain.toFloat(y));
  Words quotient = constant(x.low, 0);
  for (int round = 0; round < 4; ++round) {
    Words step =
        plain.fromFloat(b.apply(Fn::Multiply, plain.toFloat(x), inverse));
    quotient = add(quotient, step);
    x = subtract(x, multiply(step, y));
  }
  Value isDone = plain.less(x, y);
  return {select(isDone, quotient, add(quotient, constant(x.low, 1))),
          select(isDone, x, subtract(x, y))};
}

Words WordPairs::divide(Fn fn, Words x, Words y) {
  Words zero = constant(x.low, 0);
  auto negateIf = [&](Value condition, Words z) {
    return select(condition, subtract(zero, z), z);
  };
  auto [quotient, rest] =
      divideUnsigned(negateIf(less(x, zero), x), negateIf(less(y, zero), y));
  Value signsDiffer = b.apply(Fn::LogicalXor, less(x, zero), less(y, zero));
  Words result = negateIf(signsDiffer, quotient);
  if (fn == Fn::Remainder) {
    rest = negateIf(less(x, zero), rest);
    result = select(equal(rest, zero), rest,
                    select(signsDiffer, add(rest, y), rest));
  }
  return select(equal(y, zero), zero, result);
}

Words WordPairs::apply(Operation *op, ArrayRef<Words> operands) {
  Words x = operands.front();
  Words y = operands.back();
  if (auto reduction = dyn_cast<core::ReduceOp>(op)) {
    return reduction.getFn() == Fn::Add
               ? sum(x, reduction.getAxes())
               : extreme(reduction.getFn(), x, reduction.getAxes());
  }
  Words zero = constant(x.low, 0);
  auto negated = [&](Value condition) {
    return Words{b.apply(Fn::LogicalNot, condition)};
  };
  switch (Fn fn = cast<core::ElementwiseOp>(op).getFn()) {
  case Fn::BitwiseAnd:
  case Fn::BitwiseOr:
  case Fn::BitwiseXor:
    return {b.apply(fn, x.low, y.low), b.apply(fn, x.high, y.high)};
  case Fn::BitwiseNot:
    return {b.apply(fn, x.low), b.apply(fn, x.high)};
  case Fn::Abs:
    return select(less(x, zero), subtract(zero, x), x);
  case Fn::Add:
    return add(x, y);
  case Fn::Div:
  case Fn::Remainder:
    return divide(fn, x, y);
  case Fn::Eq:
    return {equal(x, y)};
  case Fn::Ge:
    return negated(less(x, y));
  case Fn::Gt:
    return {less(y, x)};
  case Fn::Le:
    return negated(less(y, x));
  case Fn::LogicalLeftShift:
    return shiftLeft(x, saturate(y));
  case Fn::LogicalRightShift:
    return shiftRight(x, saturate(y), false);
  case Fn::Lt:
    return {less(x, y)};
  case Fn::Maximum:
    return select(less(x, y), y, x);
  case Fn::Minimum:
    return select(less(x, y), x, y);
  case Fn::Multiply:
    return multiply(x, y);
  case Fn::Ne:
    return negated(equal(x, y));
  case Fn::Neg:
    return subtract(zero, x);
  case Fn::Relu:
    return select(less(x, zero), zero, x);
  case Fn::RightShift:
    return shiftRight(x, saturate(y), !isUnsigned);
  case Fn::Sign:
    return extend(b.apply(fn, saturate(x)));
  case Fn::Subtract:
    return subtract(x, y);
  case Fn::Where:
    return select(x.low, operands[1], y);
  default:
    llvm::reportFatalInternalError(
        "Narrowness::canSplit allows an op with no rule");
  }
}

} // namespace mlir::tt
