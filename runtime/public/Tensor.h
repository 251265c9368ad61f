#pragma once

#include "Status.h"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace tilewright {

/// Bool takes one byte.
enum class ElementType : uint8_t {
  F32,
  BF16,
  F16,
  F64,
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64
};

size_t elementSize(ElementType type);

/// MLIR's spelling, as in `bf16` and `ui8`.
std::string_view elementName(ElementType type);
std::optional<ElementType> parseElementType(std::string_view name);

using Shape = std::vector<int64_t>;

/// A dense, row-major tensor on the host. Copies share their elements.
class Tensor {
public:
  /// Allocates elements, all of which `fill` must write.
  static Result<Tensor>
  create(ElementType type, Shape shape,
         const std::function<Status(std::span<std::byte>)> &fill);

  static Result<Tensor> copyOf(ElementType type, Shape shape,
                               std::span<const std::byte> elements);

  /// Refers to elements that never change, and keeps their `owner` alive.
  static Result<Tensor> share(ElementType type, Shape shape,
                              std::span<const std::byte> elements,
                              std::shared_ptr<const void> owner);

  /// Refers to the caller's memory, which must outlive the tensor's last use.
  /// It may change between runs, so a parameter that is a view is hashed in
  /// every run.
  static Result<Tensor> view(ElementType type, Shape shape,
                             std::span<const std::byte> elements);

  ElementType type() const;
  const Shape &shape() const;
  /// The number of elements.
  size_t size() const;
  std::span<const std::byte> bytes() const;

  /// The elements as `T`, which must be the C++ form of type().
  template <typename T> std::span<const T> elements() const {
    return {reinterpret_cast<const T *>(bytes().data()),
            bytes().size() / sizeof(T)};
  }

  /// The same values in another type. Floats round to nearest even, and a
  /// value that does not fit is an error.
  Result<Tensor> convert(ElementType type) const;

  /// Tensors of equal shape and identity have equal elements.
  uint64_t identity() const;

private:
  struct State;
  explicit Tensor(std::shared_ptr<const State> state)
      : state(std::move(state)) {}

  std::shared_ptr<const State> state;
};

/// As in `2x3xbf16`.
std::string formatType(ElementType type, const Shape &shape);

/// The element at a row-major position: an integer in full, a float to six
/// digits.
std::string formatElement(const Tensor &tensor, size_t position);

} // namespace tilewright
