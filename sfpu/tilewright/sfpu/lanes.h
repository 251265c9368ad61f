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

/// Moves DST's counter on from a group of rows, unless that is the last.
sfpi_inline bool advance(uint32_t &rowGroup, Part part) {
  if (++rowGroup == part.rowGroups) {
    return false;
  }
  dst_reg += 2;
  if (rowGroup == kRowGroups / 2) {
    dst_reg += 4;
    dst_reg += 4;
  }
  return true;
}

/// Runs a statement for each group of rows of a Part. Within it, `here` names
/// vectors, whose addresses are then the same at each step.
#define TW_EACH_ROW_GROUP(part)                                                \
  TW_NO_UNROLL                                                                 \
  for (uint32_t rowGroup = 0, more = 1; more; more = advance(rowGroup, part))
#define TW_EACH_COLUMN_GROUP                                                   \
  TW_UNROLL                                                                    \
  for (int columnGroup = 0; columnGroup < kColumnGroups; columnGroup++)

constexpr uint32_t here(uint32_t slot, uint32_t columnGroup) {
  return vectorAt(slot, 0, columnGroup);
}

constexpr int firstColumnOf(int columnGroup) {
  return columnGroup / 2 * 16 + columnGroup % 2;
}

template <Type T>
sfpi_inline void maskTile(uint32_t slot, int rows, int cols, uint32_t bits,
                          Part part) {
  vInt fill = roundTo<T>(vInt(bits));
  vInt row = laneRow() - vInt(rows);
  vInt column = laneColumn() - vInt(cols);
  TW_EACH_ROW_GROUP(part) {
    TW_EACH_COLUMN_GROUP {
      v_if(((column + firstColumnOf(columnGroup)) & row) >= 0) {
        store(here(slot, columnGroup), fill);
      }
      v_endif;
    }
    row = row + 4;
  }
}

sfpi_inline void maskBand(uint32_t slot, int least, int most, uint32_t bits,
                          Part part) {
  vInt fill = bits;
  vInt past = laneColumn() - laneRow() - vInt(least);
  vInt width = most - least;
  TW_EACH_ROW_GROUP(part) {
    TW_EACH_COLUMN_GROUP {
      vInt place = past + firstColumnOf(columnGroup);
      v_if(((width - place) | place) < 0) {
        store(here(slot, columnGroup), fill);
      }
      v_endif;
    }
    past = past - 4;
  }
}

/// Copies one of the first four rows of column group `from` to all four of
/// `to`.
template <int Row>
sfpi_inline void spreadRow(uint32_t slot, uint32_t from, uint32_t to) {
  // The transpose works in place on all 8 registers, and the compiler does not
  // allow for that. It needs four separate loads, and no other live vector.
  uint32_t source = here(slot, from);
  vInt r0 = load(source);
  vInt r1 = load(source);
  vInt r2 = load(source);
  vInt r3 = load(source);
  subvec_transp(r0, r1, r2, r3);
  store(here(slot, to), Row == 0 ? r0 : Row == 1 ? r1 : Row == 2 ? r2 : r3);
}

sfpi_inline void repeatFirstRowGroup(uint32_t slot, Part part) {
  vInt r0 = load(here(slot, 0));
  vInt r1 = load(here(slot, 1));
  vInt r2 = load(here(slot, 2));
  vInt r3 = load(here(slot, 3));
  TW_EACH_ROW_GROUP(part) {
    store(here(slot, 0), r0);
    store(here(slot, 1), r1);
    store(here(slot, 2), r2);
    store(here(slot, 3), r3);
  }
}

sfpi_inline void broadcastRow(uint32_t slot, Part part) {
  TW_EACH_COLUMN_GROUP { spreadRow<0>(slot, columnGroup, columnGroup); }
  repeatFirstRowGroup(slot, part);
}

/// Rotates each row of a vector.
sfpi_inline vInt rotate(vInt x, int lanes) {
  for (int i = 0; i < lanes; i++) {
    x = vInt(subvec_shflror1(x));
  }
  return x;
}

sfpi_inline void broadcastColumn(uint32_t slot, Part part) {
  TW_EACH_ROW_GROUP(part) {
    vInt value = load(here(slot, 0));
    v_if(laneColumn() != 0) { value = 0; }
    v_endif;
    value = value | rotate(value, 1);
    value = value | rotate(value, 2);
    value = value | rotate(value, 4);
    TW_EACH_COLUMN_GROUP { store(here(slot, columnGroup), value); }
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
  repeatFirstRowGroup(slot, Part::of(32));
}

template <Type T, Reduce R>
sfpi_inline void reduceColumns(uint32_t slot, Part part) {
  TW_EACH_ROW_GROUP(part) {
    vInt total = load(here(slot, 0));
    TW_UNROLL
    for (int columnGroup = 1; columnGroup < kColumnGroups; columnGroup++) {
      total = combine<T, R>(total, load(here(slot, columnGroup)));
    }
    // A butterfly, so that every column gets the same rounding.
    TW_UNROLL
    for (int lanes = 4; lanes > 0; lanes /= 2) {
      total = combine<T, R>(total, rotate(total, lanes));
    }
    total = roundTo<T>(total);
    TW_EACH_COLUMN_GROUP { store(here(slot, columnGroup), total); }
  }
}

} // namespace tw::detail
