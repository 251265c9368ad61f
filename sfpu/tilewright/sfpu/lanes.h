// Functions that depend on an element's place in its tile.
//
// A vector holds every second column of four rows of one 16x16 face: lane `l`
// is in row l / 8 and column 2 * (l % 8). So a tile is a grid of vectors, with
// 8 groups of rows by 4 groups of columns (left even, left odd, right even,
// right odd).
#pragma once

#include "tilewright/sfpu/integer.h"

namespace tw::detail {

constexpr int kRowGroups = 8;
constexpr int kColumnGroups = 4;

constexpr uint32_t vectorAt(uint32_t slot, uint32_t rowGroup,
                            uint32_t columnGroup) {
  return slot * kVectorsPerTile + rowGroup / 4 * 16 + rowGroup % 4 * 2 +
         columnGroup / 2 * 8 + columnGroup % 2;
}

// vConstTileId is twice the lane's number.
sfpi_inline vInt laneRow() { return shiftRight(vInt(vConstTileId), 4); }
sfpi_inline vInt laneColumn() { return vInt(vConstTileId) & 15; }

template <Type T>
sfpi_inline void maskTile(uint32_t slot, int rows, int cols, uint32_t bits) {
  vInt fill = roundTo<T>(vInt(bits));
  TW_NO_UNROLL
  for (int i = 0; i < kVectorsPerTile; i++) {
    int rowGroup = i / kColumnGroups;
    int columnGroup = i % kColumnGroups;
    uint32_t vector = vectorAt(slot, rowGroup, columnGroup);
    vInt row = laneRow() + vInt(rowGroup * 4 - rows);
    vInt column =
        laneColumn() + vInt(columnGroup / 2 * 16 + columnGroup % 2 - cols);
    vInt value = load(vector);
    v_if((row & column) >= 0) { value = fill; }
    v_endif;
    store(vector, value);
  }
}

/// Copies one of the first four rows of column group `from` down group `to`.
template <int Row>
sfpi_inline void spreadRow(uint32_t slot, uint32_t from, uint32_t to) {
  // The transpose works in place on all 8 registers, and the compiler does not
  // allow for that. It needs four separate loads, and no other live vector.
  uint32_t source = vectorAt(slot, 0, from);
  vInt r0 = load(source);
  vInt r1 = load(source);
  vInt r2 = load(source);
  vInt r3 = load(source);
  subvec_transp(r0, r1, r2, r3);
  vInt row = Row == 0 ? r0 : Row == 1 ? r1 : Row == 2 ? r2 : r3;
  TW_NO_UNROLL
  for (int rowGroup = 0; rowGroup < kRowGroups; rowGroup++) {
    store(vectorAt(slot, rowGroup, to), row);
  }
}

sfpi_inline void broadcastRow(uint32_t slot) {
  TW_NO_UNROLL
  for (int columnGroup = 0; columnGroup < kColumnGroups; columnGroup++) {
    spreadRow<0>(slot, columnGroup, columnGroup);
  }
}

/// Rotates each row of a vector.
sfpi_inline vInt rotate(vInt x, int lanes) {
  TW_NO_UNROLL
  for (int i = 0; i < lanes; i++) {
    x = vInt(subvec_shflror1(x));
  }
  return x;
}

sfpi_inline void storeAcross(uint32_t slot, uint32_t rowGroup, vInt value) {
  TW_NO_UNROLL
  for (int columnGroup = 0; columnGroup < kColumnGroups; columnGroup++) {
    store(vectorAt(slot, rowGroup, columnGroup), value);
  }
}

sfpi_inline void broadcastColumn(uint32_t slot) {
  TW_NO_UNROLL
  for (int rowGroup = 0; rowGroup < kRowGroups; rowGroup++) {
    vInt value = load(vectorAt(slot, rowGroup, 0));
    v_if(laneColumn() != 0) { value = 0; }
    v_endif;
    value = value | rotate(value, 1);
    value = value | rotate(value, 2);
    storeAcross(slot, rowGroup, value | rotate(value, 4));
  }
}

template <Type T, Reduce R> sfpi_inline vInt combine(vInt a, vInt b) {
  if constexpr (R == Max || R == Min) {
    return extreme<R == Max, T>(a, b);
  } else if constexpr (isFloat(T)) {
    return asInt(R == Sum ? asFloat(a) + asFloat(b)
                          : signedProduct(asFloat(a), asFloat(b)));
  } else {
    return R == Sum ? a + b : multiply(a, b);
  }
}

template <Type T, Reduce R>
sfpi_inline vInt combineDown(uint32_t slot, uint32_t columnGroup) {
  vInt total = load(vectorAt(slot, 0, columnGroup));
  TW_NO_UNROLL
  for (int rowGroup = 1; rowGroup < kRowGroups; rowGroup++) {
    total = combine<T, R>(total, load(vectorAt(slot, rowGroup, columnGroup)));
  }
  return total;
}

template <Type T, Reduce R> sfpi_inline void reduceRows(uint32_t slot) {
  vInt r0 = combineDown<T, R>(slot, 0);
  vInt r1 = combineDown<T, R>(slot, 1);
  vInt r2 = combineDown<T, R>(slot, 2);
  vInt r3 = combineDown<T, R>(slot, 3);
  subvec_transp(r0, r1, r2, r3);
  // Row `i` of the total belongs to column group `i`. Only this final value
  // passes through DST, which may be 16 bits wide.
  vInt total = combine<T, R>(combine<T, R>(r0, r1), combine<T, R>(r2, r3));
  store(vectorAt(slot, 0, 0), roundTo<T>(total));
  spreadRow<3>(slot, 0, 3);
  spreadRow<2>(slot, 0, 2);
  spreadRow<1>(slot, 0, 1);
  spreadRow<0>(slot, 0, 0);
}

template <Type T, Reduce R> sfpi_inline void reduceColumns(uint32_t slot) {
  TW_NO_UNROLL
  for (int rowGroup = 0; rowGroup < kRowGroups; rowGroup++) {
    vInt total = load(vectorAt(slot, rowGroup, 0));
    TW_NO_UNROLL
    for (int columnGroup = 1; columnGroup < kColumnGroups; columnGroup++) {
      total = combine<T, R>(total, load(vectorAt(slot, rowGroup, columnGroup)));
    }
    // A butterfly, so that every column gets the same rounding.
    TW_NO_UNROLL
    for (int lanes = 4; lanes > 0; lanes /= 2) {
      total = combine<T, R>(total, rotate(total, lanes));
    }
    storeAcross(slot, rowGroup, roundTo<T>(total));
  }
}

} // namespace tw::detail
