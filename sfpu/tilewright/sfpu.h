// Accurate tile functions for the SFPU, the vector unit of a Tensix core.
//
// Arguments are DST slots, distinct and in any order. The result replaces the
// first, and the others keep their values. `T` is the operands' type. A BF16
// result, and every float result in a 16-bit DST, is rounded to bf16 with ties
// to even. Integers and Bool (0 or 1) need a 32-bit DST. With `Rows`, only that
// many rows are computed, and the others may hold anything.
#pragma once

#include "tilewright/sfpu/copy.h"
#include "tilewright/sfpu/operations.h"
#include "tilewright/sfpu/run.h"

namespace tw {

/// Call after the kernel's full init, and again after any of the vendor's SFPU
/// calls. Short inits and format changes leave it valid.
inline void sfpu_init() { detail::init(); }

#define TW_DEFINE(name, types)                                                 \
  template <Type T, uint32_t Rows = 32>                                        \
  inline void name##_tile(uint32_t slot) {                                     \
    detail::call<detail::Op::name, T, 0, Rows>(slot);                          \
  }
TW_SFPU_UNARY(TW_DEFINE)
#undef TW_DEFINE

#define TW_DEFINE(name, types)                                                 \
  template <Type T, uint32_t Rows = 32>                                        \
  inline void name##_tile(uint32_t lhs, uint32_t rhs) {                        \
    detail::call<detail::Op::name, T, 0, Rows>(lhs, rhs);                      \
  }
TW_SFPU_BINARY(TW_DEFINE)
#undef TW_DEFINE

/// Picks bits, so nothing leaks from the branch not taken.
template <Type T, uint32_t Rows = 32>
inline void where_tile(uint32_t condition, uint32_t ifTrue, uint32_t ifFalse) {
  detail::call<detail::Op::where, T, 0, Rows>(condition, ifTrue, ifFalse);
}

/// A float result is rounded once, to nearest even. A float becomes an integer
/// by truncation, saturating, with NaN giving 0.
template <Type From, Type To, uint32_t Rows = 32>
inline void typecast_tile(uint32_t slot) {
  detail::call<detail::Op::typecast, From, To, Rows>(slot);
}

/// `bits` is an integer, or the pattern of an f32 for both float types.
template <Type T, uint32_t Rows = 32>
inline void fill_tile(uint32_t slot, uint32_t bits) {
  detail::call<detail::Op::fill, T, 0, Rows>(slot, bits);
}

template <Type T, uint32_t Rows = 32>
inline void move_tile(uint32_t to, uint32_t from) {
  detail::call<detail::Op::move, T, 0, Rows>(to, from);
}

/// Fills everything outside the first `rows` rows and `cols` columns.
template <Type T, uint32_t Rows = 32>
inline void mask_tile(uint32_t slot, uint32_t rows, uint32_t cols,
                      uint32_t bits) {
  if (rows < Rows || cols < 32) {
    detail::call<detail::Op::mask, T, 0, Rows>(slot, rows, cols, bits);
  }
}

/// Fills the elements whose column less their row is outside `least` to `most`.
template <Type T, uint32_t Rows = 32>
inline void mask_band_tile(uint32_t slot, int32_t least, int32_t most,
                           uint32_t bits) {
  if (least > 1 - int32_t(Rows) || most < 31) {
    detail::call<detail::Op::mask_band, T, 0, Rows>(slot, least, most, bits);
  }
}

/// 2 to the power of `(slot - top) * factor`, to 13 bits, where `factor` is the
/// bits of a positive f32. Unless `top` is finite and no less than `slot`, the
/// result may be anything.
template <Type T, uint32_t Rows = 32>
inline void exp_below_tile(uint32_t slot, uint32_t top, uint32_t factor) {
  detail::call<detail::Op::exp_below, T, 0, Rows>(slot, top, factor);
}

// Those that need a 32-bit DST are templates too, so that a kernel which has
// none fails to compile only if it calls them.

/// Readies a bf16 in a 32-bit DST to be packed into a UInt16 buffer. Packed as
/// a float, NaN would become infinity, and -0 would lose its sign.
template <Type T = BF16, uint32_t Rows = 32>
inline void encode_bf16_tile(uint32_t slot) {
  detail::call<detail::Op::encode, T, 0, Rows>(slot);
}

/// Adds `slot + 1` times `slot + 2` to `slot`, as matrices and in true f32, and
/// overwrites `slot + 3`. Only the first `rows` rows and `depth` steps of K
/// count.
template <Type T = F32>
inline void matmul_f32_tile(uint32_t slot, uint32_t rows, uint32_t depth) {
  detail::call<detail::Op::matmul, T>(slot, rows, depth);
}

// The matrix unit reads NaN and infinity as large numbers. These three find the
// results that they should have spoilt.

/// Makes some element in a row of `flags` a positive NaN if that row of `data`,
/// or of `more`, is not finite. `flags` starts as zeros.
template <Type T = F32, uint32_t Rows = 32>
inline void flag_rows_tile(uint32_t flags, uint32_t data) {
  detail::call<detail::Op::flag_rows, T, 0, Rows>(flags, data);
}
template <Type T = F32, uint32_t Rows = 32>
inline void flag_rows_tile(uint32_t flags, uint32_t data, uint32_t more) {
  detail::call<detail::Op::flag_rows, T, 1, Rows>(flags, data, more);
}

template <Type T = F32>
inline void flag_columns_tile(uint32_t flags, uint32_t data) {
  detail::call<detail::Op::flag_columns, T>(flags, data);
}
template <Type T = F32>
inline void flag_columns_tile(uint32_t flags, uint32_t data, uint32_t more) {
  detail::call<detail::Op::flag_columns, T, 1>(flags, data, more);
}

/// Turns infinity, which the flags give when multiplied, into NaN.
template <Type T, uint32_t Rows = 32>
inline void finish_product_tile(uint32_t slot) {
  detail::call<detail::Op::finish_product, T, 0, Rows>(slot);
}

/// The functions of floats that `chain_tile` can join.
namespace step {
#define TW_DEFINE(name, types)                                                 \
  template <Type T> using name##_tile = detail::Step<detail::Op::name, T>;
TW_SFPU_UNARY(TW_DEFINE)
TW_SFPU_BINARY(TW_DEFINE)
TW_DEFINE(move, )
TW_DEFINE(finish_product, )
#undef TW_DEFINE
template <Type T> using encode_bf16_tile = detail::Step<detail::Op::encode, T>;
template <Type From, Type To>
using typecast_tile = detail::Step<detail::Op::typecast, From, To>;
} // namespace step

/// Applies each step to `slot` in turn, and puts the result in `to`. That gives
/// the bits of separate calls, with one load and one store. Each step of two
/// slots takes the next of `others`, of which `to` may be one. `move` can only
/// be first, and `encode_bf16` last. Unless it is `to`, `slot` is spoilt.
template <uint32_t Rows, class... Steps, class... Slots>
inline void chain_tile(uint32_t to, uint32_t slot, Slots... others) {
  static_assert(Rows >= 1 && Rows <= 32, "a tile has 1 to 32 rows");
  static_assert((detail::countOthers(Steps::kFunction.op) + ...) ==
                        sizeof...(Slots) &&
                    sizeof...(Slots) <= detail::kMostOthers,
                "give a slot for each step that takes one, and three at most");
  const uint32_t slots[detail::kMostOthers] = {uint32_t(others)...};
  detail::callChain<Rows, Steps...>(to, slot, slots[0], slots[1], slots[2]);
}

/// Copies row 0 to every row.
template <Type T, uint32_t Rows = 32>
inline void broadcast_row_tile(uint32_t slot) {
  detail::call<detail::Op::broadcast_row, T, 0, Rows>(slot);
}

/// Copies column 0 to every column.
template <Type T, uint32_t Rows = 32>
inline void broadcast_column_tile(uint32_t slot) {
  detail::call<detail::Op::broadcast_column, T, 0, Rows>(slot);
}

/// Combines the 32 rows, floats in f32, and leaves the result in every row.
template <Type T, Reduce R> inline void reduce_rows_tile(uint32_t slot) {
  detail::call<detail::Op::reduce_rows, T, R>(slot);
}

/// Combines the 32 columns and leaves the result in every column.
template <Type T, Reduce R, uint32_t Rows = 32>
inline void reduce_columns_tile(uint32_t slot) {
  detail::call<detail::Op::reduce_columns, T, R, Rows>(slot);
}

} // namespace tw
