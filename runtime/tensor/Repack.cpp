#include "runtime/tensor/Repack.h"

#include "runtime/tensor/Elements.h"
#include "runtime/tensor/Tensor.h"

#include <algorithm>
#include <cstring>

namespace tilewright {

Result<Tensor> repack(std::span<const Tensor> inputs, int word,
                      ElementType type, const Shape &shape) {
  constexpr size_t kWord = sizeof(uint32_t);
  const Tensor &input = inputs[0];
  const size_t count = std::min(input.size(), *countElements(shape));
  const size_t size = count * elementSize(type);
  if (input.type() == type && count == countElements(shape)) {
    return Tensor::share(type, shape, input.bytes().first(size),
                         std::make_shared<Tensor>(input));
  }
  return Tensor::create(type, shape, [&](std::span<std::byte> result) {
    const std::byte *from = input.bytes().data();
    if (inputs.size() == 2) {
      const std::byte *high = inputs[1].bytes().data();
      for (size_t i = 0; i < count; ++i) {
        std::memcpy(&result[2 * i * kWord], from + i * kWord, kWord);
        std::memcpy(&result[(2 * i + 1) * kWord], high + i * kWord, kWord);
      }
    } else if (word >= 0) {
      for (size_t i = 0; i < count; ++i) {
        std::memcpy(&result[i * kWord], from + (2 * i + word) * kWord, kWord);
      }
    } else {
      convertElements(input.type(), from, type, result.data(), count,
                      Overflow::Wrap);
    }
    std::ranges::fill(result.subspan(size), std::byte{0});
    return Status();
  });
}

} // namespace tilewright
