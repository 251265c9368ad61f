#include "runtime/devices/simulator/math/PairedProduct.h"

#include <algorithm>
#include <array>
#include <immintrin.h>

#define TW_WIDE [[gnu::target("avx512f,avx512bw,avx512bf16")]]

namespace tilewright::sim {
namespace {

// A vector holds two rows of a face.
using Halves [[gnu::vector_size(64), gnu::aligned(1), gnu::may_alias]] =
    uint16_t;
using Words [[gnu::vector_size(64), gnu::may_alias]] = uint32_t;
constexpr uint32_t kPerFace = 8;
constexpr uint32_t kPairs = kTileSide / 2;

/// From a face's rows of 8 words, to its columns of 16.
TW_WIDE inline void transposeWords(Words (&face)[kPerFace]) {
#pragma unroll
  for (int bit = 0; bit < 3; ++bit) {
    Words next[kPerFace];
#pragma unroll
    for (size_t i = 0; i < kPerFace / 2; ++i) {
      next[i] =
          __builtin_shufflevector(face[2 * i], face[2 * i + 1], 0, 2, 4, 6, 8,
                                  10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
      next[i + kPerFace / 2] =
          __builtin_shufflevector(face[2 * i], face[2 * i + 1], 1, 3, 5, 7, 9,
                                  11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    }
    std::ranges::copy(next, face);
  }
}

/// The left keeps its faces. The right has two vectors for each pair of K.
template <Side side>
TW_WIDE uint32_t pairFaces(const std::byte *from, uint16_t kept, Words *to) {
  Halves largest = {};
  for (uint32_t number = 0; number < 4; ++number) {
    Words face[kPerFace];
#pragma unroll
    for (Words &words : face) {
      Halves rows = *reinterpret_cast<const Halves *>(from) & kept;
      from += sizeof(Halves);
      largest = __builtin_elementwise_max(largest, Halves(rows & 0x7f80));
      if constexpr (side == Side::Right) {
        rows = __builtin_shufflevector(
            rows, rows, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23,
            8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
      }
      words = Words(rows);
    }
    if constexpr (side == Side::TransposedRight) {
      transposeWords(face);
    }
    const uint32_t depth = side == Side::Right ? number / 2 : number % 2;
    const uint32_t half = side == Side::Right ? number % 2 : number / 2;
#pragma unroll
    for (uint32_t i = 0; i < kPerFace; ++i) {
      to[side == Side::Left ? number * kPerFace + i
                            : (depth * kPerFace + i) * 2 + half] = face[i];
    }
  }
  return __builtin_reduce_max(largest) >> 7;
}

TW_WIDE void addProducts(const uint32_t *left, const Words *right,
                         __m512 *dst) {
  constexpr uint32_t kRows = 8;
  for (uint32_t first = 0; first < kTileSide; first += kRows) {
    const uint32_t *rows = left + storedIndex(first, 0) / 2;
    __m512 sums[2 * kRows];
#pragma unroll
    for (uint32_t i = 0; i < 2 * kRows; ++i) {
      sums[i] = dst[2 * first + i];
    }
#pragma unroll
    for (uint32_t pair = 0; pair < kPairs; ++pair) {
#pragma unroll
      for (uint32_t i = 0; i < 2 * kRows; ++i) {
        const Words factors = Words{} + rows[storedIndex(i / 2, 2 * pair) / 2];
        sums[i] = _mm512_dpbf16_ps(sums[i], __m512bh(factors),
                                   __m512bh(right[2 * pair + i % 2]));
      }
    }
#pragma unroll
    for (uint32_t i = 0; i < 2 * kRows; ++i) {
      dst[2 * first + i] = sums[i];
    }
  }
}

} // namespace

bool hasPairedProducts() {
  // Only AMD's processors are known to issue it as often as a multiply-add.
  static const bool has =
      __builtin_cpu_supports("avx512bf16") && __builtin_cpu_is("amd");
  return has;
}

uint32_t pairTile(const std::byte *from, uint32_t kept, Side side,
                  PairedTile &to) {
  constexpr std::array kBySide = {pairFaces<Side::Left>, pairFaces<Side::Right>,
                                  pairFaces<Side::TransposedRight>};
  return kBySide[size_t(side)](from, kept >> 16,
                               reinterpret_cast<Words *>(to.words));
}

void multiplyPairs(const PairedTile &left, const PairedTile &right, Tile &dst) {
  addProducts(left.words, reinterpret_cast<const Words *>(right.words),
              reinterpret_cast<__m512 *>(dst.words));
}

} // namespace tilewright::sim
