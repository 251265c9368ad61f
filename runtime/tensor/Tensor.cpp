#include "runtime/tensor/Tensor.h"

#include <xxhash.h>

#include <atomic>

namespace tilewright {
namespace {

Result<size_t> countBytes(ElementType type, const Shape &shape) {
  std::optional<size_t> count = countElements(shape);
  if (!count) {
    return makeError(ErrorKind::InvalidInput, "a tensor cannot be {}",
                     formatType(type, shape));
  }
  return *count * elementSize(type);
}

Status checkSize(ElementType type, const Shape &shape, Bytes elements) {
  TW_TRY_VALUE(size, countBytes(type, shape));
  if (size != elements.size()) {
    return makeError(ErrorKind::InvalidInput,
                     "a {} tensor takes {} bytes, but there are {}",
                     formatType(type, shape), size, elements.size());
  }
  return {};
}

} // namespace

std::optional<size_t> countElements(const Shape &shape) {
  constexpr size_t kMaxElements = size_t{1} << 40;
  size_t count = 1;
  bool empty = false;
  for (int64_t extent : shape) {
    if (extent < 0 || static_cast<size_t>(extent) > kMaxElements / count) {
      return std::nullopt;
    }
    empty |= extent == 0;
    count *= std::max<size_t>(extent, 1);
  }
  return empty ? 0 : count;
}

std::string formatType(ElementType type, const Shape &shape) {
  std::string text;
  for (int64_t extent : shape) {
    text += fmt::format("{}x", extent);
  }
  return text.append(elementName(type));
}

std::string formatIndex(const Shape &shape, size_t position) {
  std::string text;
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    text.insert(0,
                fmt::format("{}{}", axis ? ", " : "", position % shape[axis]));
  }
  return "[" + text + "]";
}

std::string formatElement(const Tensor &tensor, size_t position) {
  return formatElement(tensor.type(),
                       &tensor.bytes()[position * elementSize(tensor.type())]);
}

Result<Tensor> copyOf(const Tensor &tensor) {
  return Tensor::copyOf(tensor.type(), tensor.shape(), tensor.bytes());
}

Result<Tensor> aligned(const Tensor &tensor) {
  if (reinterpret_cast<uintptr_t>(tensor.bytes().data()) % kHostAlignment ==
      0) {
    return tensor;
  }
  return copyOf(tensor);
}

struct Tensor::State {
  ElementType type;
  Shape shape;
  SharedBytes elements;
  /// Unset for a view, whose elements may change.
  std::optional<uint64_t> serialNumber;
};

Result<Tensor>
Tensor::create(ElementType type, Shape shape,
               const std::function<Status(std::span<std::byte>)> &fill) {
  TW_TRY_VALUE(size, countBytes(type, shape));
  TW_TRY_VALUE(data, allocateBytes(size));
  TW_TRY(fill({data.get(), size}));
  return share(type, std::move(shape), {data.get(), size}, data);
}

Result<Tensor> Tensor::copyOf(ElementType type, Shape shape, Bytes elements) {
  TW_TRY_VALUE(copy, copyBytes(elements));
  return share(type, std::move(shape), copy.bytes, copy.owner);
}

Result<Tensor> Tensor::share(ElementType type, Shape shape, Bytes elements,
                             std::shared_ptr<const void> owner) {
  static std::atomic<uint64_t> lastSerialNumber = 0;
  TW_TRY(checkSize(type, shape, elements));
  return Tensor(std::make_shared<State>(type, std::move(shape),
                                        SharedBytes{elements, std::move(owner)},
                                        ++lastSerialNumber));
}

Result<Tensor> Tensor::view(ElementType type, Shape shape, Bytes elements) {
  TW_TRY(checkSize(type, shape, elements));
  return Tensor(std::make_shared<State>(
      type, std::move(shape), SharedBytes{elements, nullptr}, std::nullopt));
}

ElementType Tensor::type() const { return state->type; }
const Shape &Tensor::shape() const { return state->shape; }
size_t Tensor::size() const { return bytes().size() / elementSize(type()); }
Bytes Tensor::bytes() const { return state->elements.bytes; }

uint64_t Tensor::identity() const {
  return state->serialNumber
             ? *state->serialNumber
             : XXH3_64bits_withSeed(bytes().data(), bytes().size(),
                                    static_cast<uint64_t>(type()));
}

Result<Tensor> Tensor::convert(ElementType to) const {
  if (to == type()) {
    return *this;
  }
  return create(to, shape(), [&](std::span<std::byte> result) {
    std::optional<size_t> misfit = convertElements(
        type(), bytes().data(), to, result.data(), size(), Overflow::Fail);
    return misfit ? makeError(ErrorKind::InvalidInput,
                              "element {} is {}, which does not fit {}",
                              formatIndex(shape(), *misfit),
                              formatElement(*this, *misfit), elementName(to))
                  : Status();
  });
}

} // namespace tilewright
