// Matrix products in true f32, and the flags that guard the matrix unit's.
#pragma once

#include "tilewright/sfpu/lanes.h"

namespace tw::detail {

/// The steps of K whose rows of B fit one slot. They are summed on their own
/// first, which keeps the roundings of a long sum from piling up.
constexpr uint32_t kStepsPerRun = 8;

/// Fills `spread` with a vector for each column group of each of eight rows.
sfpi_inline void spreadRows(uint32_t from, uint32_t firstRow, uint32_t spread) {
  TW_NO_UNROLL
  for (uint32_t i = 0; i < 2 * kColumnGroups; i++) {
    uint32_t half = i / kColumnGroups;
    uint32_t source = vectorAt(from, firstRow / 4 + half, i % kColumnGroups);
    uint32_t to = spread * kVectorsPerTile + half * 16 + i % kColumnGroups;
    vInt r0 = load(source);
    vInt r1 = load(source);
    vInt r2 = load(source);
    vInt r3 = load(source);
    subvec_transp(r0, r1, r2, r3);
    store(to, r0);
    store(to + 4, r1);
    store(to + 8, r2);
    store(to + 12, r3);
  }
}

/// One column of a group of rows, in every lane of those rows.
sfpi_inline vFloat spreadColumn(uint32_t slot, uint32_t rowGroup,
                                uint32_t column) {
  vInt value = load(vectorAt(slot, rowGroup, column / 16 * 2 + column % 2));
  // The vendor's compiler crashes on a scalar whose bits it partly knows.
  int pair = column & 14;
  asm volatile("" : "+r"(pair));
  v_if(laneColumn() != vInt(pair)) { value = 0; }
  v_endif;
  value = value | rotate(value, 1);
  value = value | rotate(value, 2);
  return asFloat(value | rotate(value, 4));
}

sfpi_inline void addTo(uint32_t vector, vFloat x) {
  store(vector, asInt(asFloat(load(vector)) + x));
}

sfpi_inline void multiplyTiles(uint32_t slot, uint32_t rows, uint32_t depth) {
  TW_NO_UNROLL
  for (uint32_t first = 0; first < depth; first += kStepsPerRun) {
    uint32_t steps =
        depth - first < kStepsPerRun ? depth - first : kStepsPerRun;
    spreadRows(slot + 2, first, slot + 3);
    TW_NO_UNROLL
    for (uint32_t rowGroup = 0; rowGroup * 4 < rows; rowGroup++) {
      vFloat s0 = 0.0f, s1 = 0.0f, s2 = 0.0f, s3 = 0.0f;
      TW_NO_UNROLL
      for (uint32_t k = 0; k < steps; k++) {
        vFloat factor = spreadColumn(slot + 1, rowGroup, first + k);
        uint32_t row = (slot + 3) * kVectorsPerTile + k * kColumnGroups;
        s0 = factor * asFloat(load(row)) + s0;
        s1 = factor * asFloat(load(row + 1)) + s1;
        s2 = factor * asFloat(load(row + 2)) + s2;
        s3 = factor * asFloat(load(row + 3)) + s3;
      }
      addTo(vectorAt(slot, rowGroup, 0), s0);
      addTo(vectorAt(slot, rowGroup, 1), s1);
      addTo(vectorAt(slot, rowGroup, 2), s2);
      addTo(vectorAt(slot, rowGroup, 3), s3);
    }
  }
}

/// Zero times a number is zero, and times anything else NaN.
sfpi_inline vFloat flagged(vFloat found, uint32_t vector) {
  return asFloat(load(vector)) * vFloat(vConst0) + found;
}

/// Takes in one column group of `a`, and perhaps of `b`.
template <bool Both>
sfpi_inline vFloat flagged(vFloat found, uint32_t columnGroup, uint32_t a,
                           uint32_t b) {
  vFloat first = flagged(found, here(a, columnGroup));
  if constexpr (Both) {
    return flagged(first, here(b, columnGroup));
  } else {
    return first;
  }
}

template <bool Both>
sfpi_inline void flagRows(uint32_t flags, uint32_t a, uint32_t b, Part part) {
  TW_EACH_ROW_GROUP(part) {
    vFloat found = asFloat(load(here(flags, 0)));
    TW_EACH_COLUMN_GROUP { found = flagged<Both>(found, columnGroup, a, b); }
    store(here(flags, 0), magnitude(found));
  }
}

sfpi_inline void addFlags(uint32_t vector, vFloat found) {
  store(vector, magnitude(asFloat(load(vector)) + found));
}

template <bool Both>
sfpi_inline void flagColumns(uint32_t flags, uint32_t a, uint32_t b) {
  vFloat f0 = 0.0f, f1 = 0.0f, f2 = 0.0f, f3 = 0.0f;
  TW_EACH_ROW_GROUP(Part::of(32)) {
    f0 = flagged<Both>(f0, 0, a, b);
    f1 = flagged<Both>(f1, 1, a, b);
    f2 = flagged<Both>(f2, 2, a, b);
    f3 = flagged<Both>(f3, 3, a, b);
  }
  addFlags(here(flags, 0), f0);
  addFlags(here(flags, 1), f1);
  addFlags(here(flags, 2), f2);
  addFlags(here(flags, 3), f3);
}

sfpi_inline vFloat infinityToNan(vFloat x) { return x * vFloat(vConst0) + x; }

} // namespace tw::detail
