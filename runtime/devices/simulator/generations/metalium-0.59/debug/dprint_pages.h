// Helpers that print whole pages and tiles.
#pragma once

#include "debug/dprint.h"

namespace tt::data_movement::common {

/// Prints a line for each page, with `show` giving the form of an element.
template <typename Element, typename Show>
TW_INLINE void twPrintPages(uint32_t address, uint32_t elements, uint32_t pages,
                            uint32_t first, Show show) {
  const auto *at =
      reinterpret_cast<volatile Element *>(address) + first * elements;
  for (uint32_t page = first; page < first + pages; ++page) {
    DPRINT << page << ":";
    for (uint32_t i = 0; i < elements; ++i) {
      DPRINT << " " << show(*at++);
    }
    DPRINT << ENDL();
  }
}

TW_INLINE void print_bf16_pages(uint32_t address, uint32_t elements,
                                uint32_t pages, uint32_t first = 0) {
  twPrintPages<uint16_t>(address, elements, pages, first, BF16);
}
TW_INLINE void print_f32_pages(uint32_t address, uint32_t elements,
                               uint32_t pages, uint32_t first = 0) {
  twPrintPages<float>(address, elements, pages, first, F32);
}
TW_INLINE void print_u8_pages(uint32_t address, uint32_t bytes, uint32_t pages,
                              uint32_t first = 0) {
  DPRINT << HEX();
  twPrintPages<uint8_t>(address, bytes, pages, first, U32);
  DPRINT << DEC();
}

} // namespace tt::data_movement::common

namespace tt::compute::common {

TW_INLINE void print_tile_rows(uint32_t cb, uint32_t rows = 32,
                               uint32_t tile = 0, bool tiled = false) {
  for (uint8_t row = 0; row < rows; ++row) {
    const SliceRange line = {row, uint8_t(row + 1), 1, 0, 32, 1};
    DPRINT << U32(row) << ": " << TileSlice(cb, tile, line, true, tiled);
  }
}
TW_INLINE void print_full_tile(uint32_t cb, uint32_t tile = 0,
                               bool tiled = false) {
  print_tile_rows(cb, 32, tile, tiled);
}

} // namespace tt::compute::common
