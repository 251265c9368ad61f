#pragma once

#include "runtime/core/Elements.h"
#include "runtime/core/Files.h"

#include <vector>

namespace tilewright {

using Shape = std::vector<int64_t>;

/// The product of the extents, unless one is negative or it passes 2^40.
std::optional<size_t> countElements(const Shape &shape);

/// As in `2x3xbf16`.
std::string formatType(ElementType type, const Shape &shape);

/// The index of the element at a row-major position, as in `[1, 2]`.
std::string formatIndex(const Shape &shape, size_t position);

/// A dense, row-major tensor on the host. It never changes once it is made, so
/// copies share their elements and a program can tell that it has seen it.
class Tensor {
public:
  /// What code compiled for the CPU assumes of an address.
  static constexpr size_t kAlignment = 64;

  using Filler = std::function<Status(std::span<std::byte>)>;

  /// Allocates aligned elements, all of which `fill` must write.
  static Result<Tensor> create(ElementType type, Shape shape,
                               const Filler &fill);

  /// Copies elements that are already in `type`.
  static Result<Tensor> copyOf(ElementType type, Shape shape, Bytes elements);

  /// Refers to elements without a copy. A caller whose memory may change
  /// between runs passes a hash of it as `identity`; by default it is unique.
  static Result<Tensor> view(ElementType type, Shape shape,
                             SharedBytes elements,
                             std::optional<uint64_t> identity = std::nullopt);

  /// Aligned memory, for a producer that makes several tensors at once.
  static Result<std::shared_ptr<std::byte>> allocate(size_t bytes);

  ElementType type() const { return elementType; }
  const Shape &shape() const { return extents; }
  size_t size() const { return bytes().size() / elementSize(elementType); }
  Bytes bytes() const { return storage.bytes; }

  /// Tensors of equal identity have equal elements.
  uint64_t identity() const { return id; }

  /// The elements as `T`, which must be the C++ form of type().
  template <typename T> std::span<const T> elements() const {
    return {reinterpret_cast<const T *>(bytes().data()),
            bytes().size() / sizeof(T)};
  }

  /// Writes elements from `first` on to `values`, whatever their type.
  void readAsDoubles(size_t first, std::span<double> values) const;

  /// The element at a row-major position, as text.
  std::string format(size_t position) const;

  /// The same values in another type. One that does not fit is an error.
  Result<Tensor> convert(ElementType type) const;

  /// This tensor, or a copy of it, at a multiple of kAlignment.
  Result<Tensor> aligned() const;

private:
  Tensor() = default;

  ElementType elementType = ElementType::F32;
  Shape extents;
  SharedBytes storage;
  uint64_t id = 0;
};

} // namespace tilewright
