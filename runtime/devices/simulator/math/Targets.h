// The vector widths that the hot loops are compiled for. One of them is chosen
// at run time. Include this before any of Highway's headers.
#pragma once

// Each target costs build time, and those between these gain little.
#define HWY_DISABLED_TARGETS                                                   \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 |     \
   HWY_SVE2_128)
