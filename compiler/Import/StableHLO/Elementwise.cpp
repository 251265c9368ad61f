// Where the specification leaves a result open, these give what XLA does.

#include "compiler/Import/StableHLO/Rules.h"

#include <cmath>

namespace mlir::tt::stablehlo {

/// The ops that TTIR has, with the same meaning.
static StringRef findTwin(StringRef name) {
  static const llvm::StringMap<StringRef> kTwins = {
      {"abs", "abs"},
      {"add", "add"},
      {"and", "bitwise_and"},
      {"atan2", "atan2"},
      {"cbrt", "cbrt"},
      {"ceil", "ceil"},
      {"chlo.acos", "acos"},
      {"chlo.asin", "asin"},
      {"chlo.asinh", "asinh"},
      {"chlo.atan", "atan"},
      {"chlo.erf", "erf"},
      {"chlo.erfc", "erfc"},
      {"chlo.square", "square"},
      {"chlo.tan", "tan"},
      {"clamp", "clamp_tensor"},
      {"convert", "typecast"},
      {"cosine", "cos"},
      {"exp2", "exp2"},
      {"exponential", "exp"},
      {"exponential_minus_one", "expm1"},
      {"floor", "floor"},
      {"is_finite", "isfinite"},
      {"log", "log"},
      {"log_plus_one", "log1p"},
      {"logistic", "sigmoid"},
      {"maximum", "maximum"},
      {"minimum", "minimum"},
      {"multiply", "multiply"},
      {"negate", "neg"},
      {"not", "bitwise_not"},
      {"or", "bitwise_or"},
      {"power", "pow"},
      {"round_nearest_even", "round"},
      {"rsqrt", "rsqrt"},
      {"select", "where"},
      {"shift_left", "logical_left_shift"},
      {"shift_right_logical", "logical_right_shift"},
      {"sign", "sign"},
      {"sine", "sin"},
      {"sqrt", "sqrt"},
      {"subtract", "subtract"},
      {"tan", "tan"},
      {"tanh", "tanh"},
      {"xor", "bitwise_xor"}};
  return kTwins.lookup(name);
}

static int64_t getLowBits(unsigned count) {
  return static_cast<int64_t>(llvm::maskTrailingOnes<uint64_t>(count));
}

Formula getTotalOrderKey(Formula x) {
  Formula bits = x.to(widen(x.getType())).asInteger(/*isSigned=*/true);
  return bits.unless(bits < 0, bits ^ getLowBits(bits.getWidth() - 1));
}

static FailureOr<Value> compare(Op op, Formula x, Formula y) {
  std::optional<Fn> fn =
      core::symbolizeFn(op.getText("comparison_direction").lower());
  if (!fn || !core::isComparison(*fn)) {
    return op->emitOpError("needs a direction of EQ, NE, GE, GT, LE or LT");
  }
  if (op.getText("compare_type") == "TOTALORDER" && x.getType().isFloat()) {
    return Value(getTotalOrderKey(x).apply(*fn, getTotalOrderKey(y)));
  }
  return Value(x.apply(*fn, y));
}

static Formula divide(Formula x, Formula y) {
  TypedAttr divisor = findSplat(y);
  return x.getType().isFloat() || (divisor && getNumber(divisor) != 0)
             ? x / y
             : (x / y).unless(y.equals(0), -1);
}

/// It has the dividend's sign.
static Formula remainder(Formula x, Formula y) {
  if (!x.getType().isFloat()) {
    return x - x / y * y;
  }
  return x.abs().apply(Fn::Remainder, y.abs()).withSignOf(x);
}

static Formula roundHalfAway(Formula x) {
  Formula whole = x.abs().apply(Fn::Floor);
  return whole.unless(x.abs() - whole >= 0.5, whole + 1).withSignOf(x);
}

/// The bits, with zeros above them, in a type of 32 or 64.
static Formula extendByZeros(Formula x) {
  return x.asInteger(/*isSigned=*/false)
      .toInteger(std::max(x.getWidth(), 32U), /*isSigned=*/false);
}

/// Adds neighbouring fields, each twice as wide as the last.
static Formula countOnes(Formula bits) {
  for (unsigned width = 1; width < bits.getWidth(); width *= 2) {
    uint64_t mask = UINT64_MAX / ((uint64_t{1} << width) + 1);
    bits = (bits & mask) + ((bits >> width) & mask);
  }
  return bits;
}

static Formula countLeadingZeros(Formula x) {
  Formula bits = extendByZeros(x);
  for (unsigned reach = 1; reach < x.getWidth(); reach *= 2) {
    bits = bits | (bits >> reach);
  }
  return (x.getWidth() - countOnes(bits)).to(x.getType());
}

/// The high half of the full product, by digits of half the width.
static Formula multiplyHigh(Formula x, Formula y) {
  unsigned half = x.getWidth() / 2;
  auto low = [&](Formula z) { return z & getLowBits(half); };
  Formula middle = (x >> half) * low(y) + ((low(x) * low(y)) >> half);
  Formula other = low(x) * (y >> half) + low(middle);
  Formula high = (x >> half) * (y >> half) + (middle >> half) + (other >> half);
  return isUnsigned(x.getType())
             ? high
             : high - y.unless(x >= 0, 0) - x.unless(y >= 0, 0);
}

static Formula nextAfter(Formula x, Formula y) {
  // As integers, floats that the device would flush to zero stay apart.
  int64_t sizeMask = getLowBits(x.getWidth() - 1);
  auto toRank = [&](Formula z) {
    Formula bits = z.asInteger(/*isSigned=*/true);
    return bits.unless(bits < 0, -(bits & sizeMask));
  };
  Formula from = toRank(x);
  Formula to = toRank(y);
  Formula rank = (from - 1).unless(from < to, from + 1);
  Formula isNegative = rank < 0 || from < 0;
  Formula bits = rank.abs().unless(isNegative, rank.abs() | ~sizeMask);
  return bits.as(x.getType())
      .unless(from.equals(to), y)
      .unless(x.isNan() || y.isNan(), NAN);
}

static FailureOr<Value> reducePrecision(Op op, Formula x) {
  int64_t exponent = op.getInteger("exponent_bits");
  int64_t mantissa = op.getInteger("mantissa_bits");
  if (exponent < 1 || mantissa < 0) {
    return op->emitOpError("needs an exponent of at least one bit, and a "
                           "mantissa of at least none");
  }
  int64_t ownMantissa = cast<FloatType>(x.getType()).getFPMantissaWidth() - 1;
  int64_t ownExponent = x.getWidth() - 1 - ownMantissa;
  if (mantissa >= ownMantissa && exponent >= ownExponent) {
    return Value(x);
  }
  Formula bits = x.asInteger(/*isSigned=*/false);
  if (int64_t dropped = ownMantissa - mantissa; dropped > 0) {
    bits = (bits + ((bits >> dropped) & 1) + getLowBits(dropped - 1)) &
           ~getLowBits(dropped);
  }
  if (exponent < ownExponent) {
    Formula sign = bits & ~getLowBits(x.getWidth() - 1);
    Formula power = (bits >> ownMantissa) & getLowBits(ownExponent);
    int64_t ownBias = getLowBits(ownExponent - 1);
    int64_t bias = getLowBits(exponent - 1);
    bits = bits.unless(power > ownBias + bias,
                       sign | (getLowBits(ownExponent) << ownMantissa))
               .unless(power <= ownBias - bias, sign);
  }
  return Value(bits.as(x.getType()).unless(x.isNan(), x));
}

/// `x * y + z`, with the errors of the product and of the sum added back.
static Formula multiplyAdd(Formula x, Formula y, Formula z) {
  if (Type wide = widen(x.getType()); wide != x.getType()) {
    return (x.to(wide) * y.to(wide) + z.to(wide)).to(x.getType());
  }
  auto [xHigh, xLow] = splitMantissa(x);
  auto [yHigh, yLow] = splitMantissa(y);
  Formula product = x * y;
  Formula lost =
      xHigh * yHigh - product + xHigh * yLow + xLow * yHigh + xLow * yLow;
  Formula sum = product + z;
  Formula part = sum - product;
  Formula error = (product - (sum - part)) + (z - part) + lost;
  // That leaves alone an infinity, a NaN and the sign of a zero.
  return sum.unless(error.abs() > 0 && error.abs() < HUGE_VAL, sum + error);
}

FailureOr<Value> lowerElementwise(TTIRBuilder &b, Op op, ValueRange operands) {
  StringRef name = op.getName();
  Type type = op.getType().getElementType();
  if (StringRef twin = findTwin(name); !twin.empty()) {
    Values ordered(operands);
    if (name == "clamp") {
      std::swap(ordered[0], ordered[1]);
    }
    if (name != "convert") {
      type = name == "is_finite" ? b.getI1() : getElementType(operands.back());
    }
    Value widest = *llvm::max_element(
        operands, [](Value p, Value q) { return getRank(p) < getRank(q); });
    return b.emit(twin, RankedTensorType::get(getShape(widest), type), ordered);
  }
  Formula x = b(operands.front());
  Formula y = b(operands[std::min<size_t>(1, operands.size() - 1)]);
  if (name == "compare") {
    return compare(op, x, y);
  }
  if (name == "reduce_precision") {
    return reducePrecision(op, x);
  }
  if (name == "fma") {
    return Value(multiplyAdd(x, y, b(operands.back())));
  }
  using Function = Formula (*)(Formula, Formula);
  static const llvm::StringMap<Function> kFunctions = {
      {"chlo.conj", [](Formula x, Formula) { return x; }},
      {"chlo.is_inf",
       [](Formula x, Formula) { return x.abs().equals(HUGE_VAL); }},
      {"chlo.is_neg_inf",
       [](Formula x, Formula) { return x.equals(-HUGE_VAL); }},
      {"chlo.is_pos_inf",
       [](Formula x, Formula) { return x.equals(HUGE_VAL); }},
      {"chlo.mulhi", multiplyHigh},
      {"chlo.next_after", nextAfter},
      {"count_leading_zeros",
       [](Formula x, Formula) { return countLeadingZeros(x); }},
      {"divide", divide},
      {"imag",
       [](Formula x, Formula) {
         return x.with(x.getBuilder().zeros(getShape(x), x.getType()));
       }},
      {"popcnt",
       [](Formula x, Formula) {
         return countOnes(extendByZeros(x)).to(x.getType());
       }},
      {"real", [](Formula x, Formula) { return x; }},
      {"remainder", remainder},
      {"round_nearest_afz",
       [](Formula x, Formula) { return roundHalfAway(x); }},
      {"shift_right_arithmetic", [](Formula x, Formula count) {
         return x.asInteger(/*isSigned=*/true)
             .apply(Fn::RightShift, count.asInteger(/*isSigned=*/true))
             .to(x.getType());
       }}};
  if (Function function = kFunctions.lookup(name)) {
    return Value(function(x, y));
  }
  Type wide = widen(x.getType());
  if (std::optional<Formula> result =
          buildFunction(name, x.to(wide), y.to(wide))) {
    return Value(result->to(x.getType()));
  }
  return op->emitOpError("has no lowering");
}

} // namespace mlir::tt::stablehlo
