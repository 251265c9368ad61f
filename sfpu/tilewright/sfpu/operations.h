// The library's functions, and the types that each one takes.
#pragma once

#include <stdint.h>

// Each row X(name, types) stands for tw::name_tile.
#define TW_SFPU_UNARY(X)                                                       \
  X(exp, kFloats)                                                              \
  X(expm1, kFloats)                                                            \
  X(log, kFloats)                                                              \
  X(log1p, kFloats)                                                            \
  X(sqrt, kFloats)                                                             \
  X(rsqrt, kFloats)                                                            \
  X(recip, kFloats)                                                            \
  X(sigmoid, kFloats)                                                          \
  X(tanh, kFloats)                                                             \
  X(gelu, kFloats)                                                             \
  X(gelu_tanh, kFloats)                                                        \
  X(silu, kFloats)                                                             \
  X(erf, kFloats)                                                              \
  X(sin, kFloats)                                                              \
  X(cos, kFloats)                                                              \
  X(floor, kFloats)                                                            \
  X(ceil, kFloats)                                                             \
  X(round, kFloats)                                                            \
  X(round_to_f16, 1 << F32)                                                    \
  X(negative, kNumbers)                                                        \
  X(abs, kNumbers)                                                             \
  X(plain_relu, kFloats)                                                       \
  X(relu, kNumbers)                                                            \
  X(sign, kNumbers)                                                            \
  X(bitwise_not, kIntegers)                                                    \
  X(logical_not, kBool)

#define TW_SFPU_BINARY(X)                                                      \
  X(add, kNumbers)                                                             \
  X(sub, kNumbers)                                                             \
  X(mul, kNumbers)                                                             \
  X(plain_add, kFloats)                                                        \
  X(plain_sub, kFloats)                                                        \
  X(plain_mul, kFloats)                                                        \
  X(plain_max, 1 << F32)                                                       \
  X(div, kNumbers)                                                             \
  X(pow, kNumbers)                                                             \
  X(remainder, kNumbers)                                                       \
  X(max, kAny)                                                                 \
  X(min, kAny)                                                                 \
  X(eq, kAny)                                                                  \
  X(ne, kAny)                                                                  \
  X(lt, kAny)                                                                  \
  X(le, kAny)                                                                  \
  X(gt, kAny)                                                                  \
  X(ge, kAny)                                                                  \
  X(shift_left, kIntegers)                                                     \
  X(shift_right, kIntegers)                                                    \
  X(shift_right_logical, kIntegers)                                            \
  X(bitwise_and, kIntegers | kBool)                                            \
  X(bitwise_or, kIntegers | kBool)                                             \
  X(bitwise_xor, kIntegers | kBool)

#define TW_SFPU_OTHER(X)                                                       \
  X(where, kAny)                                                               \
  X(typecast, kAny)                                                            \
  X(fill, kAny)                                                                \
  X(move, kAny)                                                                \
  X(encode, 1 << BF16)                                                         \
  X(finish_product, kFloats)                                                   \
  X(exp_below, 1 << F32)                                                       \
  X(mask, kAny)                                                                \
  X(mask_band, 1 << F32)                                                       \
  X(flag_rows, 1 << F32)                                                       \
  X(flag_columns, 1 << F32)                                                    \
  X(matmul, 1 << F32)                                                          \
  X(broadcast_row, kAny)                                                       \
  X(broadcast_column, kAny)                                                    \
  X(reduce_rows, kAny)                                                         \
  X(reduce_columns, kAny)

#define TW_SFPU_ALL(X) TW_SFPU_UNARY(X) TW_SFPU_BINARY(X) TW_SFPU_OTHER(X)

namespace tw {

enum Type { F32, BF16, I32, U32, Bool };
enum Reduce { Sum, Max, Min, Prod };

namespace detail {

#define TW_NAME(name, types) name,
enum class Op { TW_SFPU_ALL(TW_NAME) };
#undef TW_NAME

constexpr unsigned kFloats = 1 << F32 | 1 << BF16;
constexpr unsigned kIntegers = 1 << I32 | 1 << U32;
constexpr unsigned kBool = 1 << Bool;
constexpr unsigned kNumbers = kFloats | kIntegers;
constexpr unsigned kAny = kNumbers | kBool;

constexpr bool accepts(Op op, Type type) {
#define TW_TYPES(name, types) types,
  constexpr unsigned accepted[] = {TW_SFPU_ALL(TW_TYPES)};
#undef TW_TYPES
  return accepted[int(op)] >> type & 1;
}

constexpr bool isFloat(Type type) { return type == F32 || type == BF16; }
constexpr bool isUnary(Op op) { return op < Op::add; }
constexpr bool isBinary(Op op) { return op >= Op::add && op < Op::where; }
constexpr bool isComparison(Op op) { return op >= Op::eq && op <= Op::ge; }
constexpr bool isFlag(Op op) {
  return op == Op::flag_rows || op == Op::flag_columns;
}
/// Whether each result is a bf16 if the operands are.
constexpr bool roundsNothing(Op op) {
  return (op >= Op::floor && op <= Op::sign && op != Op::round_to_f16) ||
         op == Op::max || op == Op::min;
}
constexpr bool isReduction(Op op) { return op >= Op::reduce_rows; }
/// The slots that a step of a chain reads, besides the value that it is given.
constexpr int countOthers(Op op) { return isBinary(op) || op == Op::move; }

constexpr const char *nameOf(Op op) {
#define TW_NAME(name, types) #name,
  constexpr const char *names[] = {TW_SFPU_ALL(TW_NAME)};
#undef TW_NAME
  return names[int(op)];
}

/// The first rows of a tile, which the SFPU takes in groups of four.
struct Part {
  uint32_t rowGroups;
  /// Its vectors are adjacent, but for a gap of so many, which is the rest of a
  /// face on the left.
  uint32_t gap;

  /// Each face has two vectors for each of its groups.
  static constexpr Part of(uint32_t rows) {
    uint32_t groups = (rows + 3) / 4;
    return {groups, (8 - groups % 4 * 2) % 8};
  }
};

/// The other slots that a chain can take in.
constexpr int kMostOthers = 3;

/// One instance of a function. `variant` is the result type of a typecast, the
/// Reduce of a reduction, whether a flag has two tiles, and otherwise 0.
struct Function {
  Op op;
  Type type;
  int variant;

  static constexpr int kTypes = Bool + 1;
  static constexpr int kCount = (int(Op::reduce_columns) + 1) * kTypes * kTypes;

  constexpr int number() const {
    return (int(op) * kTypes + type) * kTypes + variant;
  }

  static constexpr Function numbered(int number) {
    return {Op(number / kTypes / kTypes), Type(number / kTypes % kTypes),
            number % kTypes};
  }

  /// Whether it has code of its own.
  constexpr bool isInstance() const {
    int variants = op == Op::typecast ? kTypes
                   : isReduction(op)  ? Prod + 1
                   : isFlag(op)       ? 2
                                      : 1;
    return accepts(op, type) && variant < variants &&
           canonical(true).number() == number();
  }

  constexpr Type resultType() const {
    return op == Op::typecast ? Type(variant) : isComparison(op) ? Bool : type;
  }

  /// Whether it needs so few registers that it can be a step of a chain.
  constexpr bool isStep() const {
    return isFloat(type) && isFloat(resultType()) &&
           ((op >= Op::negative && op <= Op::relu) ||
            (op >= Op::add && op <= Op::plain_max) || op == Op::max ||
            op == Op::min || op == Op::typecast ||
            (op >= Op::move && op <= Op::finish_product));
  }

  constexpr bool needsWideDst() const {
    return !isFloat(type) || !isFloat(resultType()) || op == Op::where ||
           op == Op::encode || op == Op::matmul || isFlag(op);
  }

  /// The instance that does the work. Types that behave alike share one, which
  /// keeps kernels small.
  constexpr Function canonical(bool wideDst) const {
    if (op == Op::where || op == Op::move || op == Op::broadcast_row ||
        op == Op::broadcast_column) {
      return {op, F32, 0};
    }
    if (op == Op::typecast) {
      return {op, isFloat(type) ? F32 : type, wideDst ? variant : int(BF16)};
    }
    if (isComparison(op)) {
      return {op, isFloat(type) ? F32 : type == Bool ? I32 : type, 0};
    }
    if (type == Bool && op != Op::logical_not) {
      // On 0 and 1, a sum is an "or" and a product an "and".
      bool any = variant == Sum || variant == Max;
      return {op, I32, !isReduction(op) ? 0 : any ? int(Max) : int(Min)};
    }
    if (isFloat(type) && (roundsNothing(op) || !accepts(op, BF16))) {
      return {op, F32, variant};
    }
    return {op, wideDst ? type : BF16, variant};
  }
};

template <Op O, Type T, int Variant = 0> struct Step {
  static constexpr Function kFunction{O, T, Variant};
  static_assert(accepts(O, T) && kFunction.isStep(),
                "this function cannot be a step of a chain");
};

} // namespace detail
} // namespace tw
