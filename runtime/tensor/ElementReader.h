#pragma once

#include "runtime/tensor/Tensor.h"

#include <algorithm>
#include <array>

namespace tilewright {

/// Reads a tensor's elements in order, as doubles.
class ElementReader {
public:
  explicit ElementReader(const Tensor &tensor) : tensor(tensor) {}

  double next() {
    if (position % block.size() == 0) {
      size_t count = std::min(block.size(), tensor.size() - position);
      convertElements(
          tensor.type(), &tensor.bytes()[position * elementSize(tensor.type())],
          ElementType::F64, std::as_writable_bytes(std::span(block)).data(),
          count, Overflow::Wrap);
    }
    return block[position++ % block.size()];
  }

private:
  const Tensor &tensor;
  std::array<double, 1024> block;
  size_t position = 0;
};

} // namespace tilewright
