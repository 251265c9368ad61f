// DPRINT. A compute kernel prints once, where the hardware's three threads
// would each print.
#pragma once

#include "tilewright/sim/kernel.h"

#define DPRINT TwPrinter()
#define DPRINT_UNPACK(statement) statement
#define DPRINT_MATH(statement) statement
#define DPRINT_PACK(statement) statement
#if NOC_INDEX == 0
#define DPRINT_DATA0(statement) statement
#define DPRINT_DATA1(statement)
#else
#define DPRINT_DATA0(statement)
#define DPRINT_DATA1(statement) statement
#endif

struct TwStyle {
  TwPrintStyle style;
  uint32_t value;
};
constexpr const char *ENDL() { return "\n"; }
constexpr TwStyle SETW(uint32_t width) { return {TwPrintStyle::Width, width}; }
constexpr TwStyle SETPRECISION(uint32_t digits) {
  return {TwPrintStyle::Precision, digits};
}
constexpr TwStyle FIXED() { return {TwPrintStyle::Fixed, 1}; }
constexpr TwStyle DEFAULTFLOAT() { return {TwPrintStyle::Fixed, 0}; }
constexpr TwStyle HEX() { return {TwPrintStyle::Base, 16}; }
constexpr TwStyle DEC() { return {TwPrintStyle::Base, 10}; }
constexpr TwStyle OCT() { return {TwPrintStyle::Base, 8}; }
constexpr float F32(float value) { return value; }
constexpr uint32_t U32(uint32_t value) { return value; }
constexpr float BF16(uint16_t bits) {
  return __builtin_bit_cast(float, uint32_t{bits} << 16);
}

/// Rows h0:h1:hs and columns w0:w1:ws, as in a NumPy slice.
struct SliceRange {
  uint8_t h0, h1, hs, w0, w1, ws;
  static SliceRange hw0_32_16() { return {0, 32, 16, 0, 32, 16}; }
  static SliceRange hw0_32_8() { return {0, 32, 8, 0, 32, 8}; }
  static SliceRange hw0_32_4() { return {0, 32, 4, 0, 32, 4}; }
  static SliceRange h0_w0_32() { return {0, 1, 1, 0, 32, 1}; }
  static SliceRange h0_32_w0() { return {0, 32, 1, 0, 1, 1}; }
  static SliceRange h0_32_w1() { return {0, 32, 1, 1, 2, 1}; }
  static SliceRange hw041() { return {0, 4, 1, 0, 4, 1}; }
};

enum dprint_tslice_cb_t { TSLICE_INPUT_CB, TSLICE_OUTPUT_CB };
enum dprint_tslice_ptr_t { TSLICE_RD_PTR, TSLICE_WR_PTR };

struct TileSlice {
  TileSlice(uint8_t cb, int tile, const SliceRange &range,
            bool breakRows = true, bool tiled = true)
      : TileSlice(cb, tile, range, TSLICE_INPUT_CB, TSLICE_RD_PTR, breakRows,
                  tiled) {}
  TileSlice(uint8_t cb, int tile, const SliceRange &range, dprint_tslice_cb_t,
            dprint_tslice_ptr_t pointer, bool breakRows = true,
            bool tiled = true)
      : cb(cb), tile(tile), slice(__builtin_bit_cast(TwSlice, range)),
        back(pointer == TSLICE_WR_PTR), breakRows(breakRows), tiled(tiled) {}

  uint32_t cb, tile;
  TwSlice slice;
  bool back, breakRows, tiled;
};
using TSLICE = TileSlice;

struct TwPrinter {
  template <typename T> TW_INLINE TwPrinter operator<<(T value) const {
    if constexpr (__is_same(T, TwStyle)) {
      twPrintStyle(value.style, value.value);
    } else if constexpr (__is_same(T, TileSlice)) {
      twPrintTile(value.cb, value.tile, value.slice, value.back,
                  value.breakRows, value.tiled);
    } else if constexpr (__is_same(T, const char *) || __is_same(T, char *)) {
      twPrintText(value);
    } else if constexpr (__is_same(T, char)) {
      const char text[] = {value, 0};
      twPrintText(text);
    } else if constexpr (__is_floating_point(T)) {
      twPrintFloat(value);
    } else {
      const bool negative = __is_signed(T) && int64_t(value) < 0;
      twPrintInteger(negative ? -uint64_t(value) : uint64_t(value), negative);
    }
    return {};
  }
};
