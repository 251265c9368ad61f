#include "runtime/core/Tensor.h"

#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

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

Result<std::shared_ptr<std::byte>> Tensor::allocate(size_t bytes) {
  // Page faults would cost more than filling a large tensor does.
  constexpr size_t kHugePage = 2 << 20;
  bool large = bytes >= 2 * kHugePage;
  void *data = nullptr;
  if (posix_memalign(&data, large ? kHugePage : kAlignment,
                     std::max<size_t>(bytes, 1)) != 0) {
    return makeError(ErrorKind::System,
                     "the host has no memory for a tensor of {} bytes", bytes);
  }
  if (large) {
    madvise(data, bytes, MADV_HUGEPAGE);
  }
  return std::shared_ptr<std::byte>(static_cast<std::byte *>(data), std::free);
}

Result<Tensor> Tensor::create(ElementType type, Shape shape,
                              const Filler &fill) {
  TW_TRY_VALUE(size, countBytes(type, shape));
  TW_TRY_VALUE(data, allocate(size));
  TW_TRY(fill({data.get(), size}));
  return view(type, std::move(shape), {{data.get(), size}, data});
}

Result<Tensor> Tensor::copyOf(ElementType type, Shape shape, Bytes elements) {
  TW_TRY_VALUE(data, allocate(elements.size()));
  std::copy_n(elements.data(), elements.size(), data.get());
  return view(type, std::move(shape), {{data.get(), elements.size()}, data});
}

Result<Tensor> Tensor::view(ElementType type, Shape shape, SharedBytes elements,
                            std::optional<uint64_t> identity) {
  static std::atomic<uint64_t> lastIdentity = 0;
  TW_TRY_VALUE(size, countBytes(type, shape));
  if (size != elements.bytes.size()) {
    return makeError(ErrorKind::InvalidInput,
                     "a {} tensor takes {} bytes, but there are {}",
                     formatType(type, shape), size, elements.bytes.size());
  }
  Tensor tensor;
  tensor.elementType = type;
  tensor.extents = std::move(shape);
  tensor.storage = std::move(elements);
  tensor.id = identity ? *identity : ++lastIdentity;
  return tensor;
}

void Tensor::readAsDoubles(size_t first, std::span<double> values) const {
  convertElements(type(), bytes().data() + first * elementSize(type()),
                  ElementType::F64, std::as_writable_bytes(values).data(),
                  values.size(), Overflow::Wrap);
}

std::string Tensor::format(size_t position) const {
  return formatElement(type(), &bytes()[position * elementSize(type())]);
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
                              formatIndex(shape(), *misfit), format(*misfit),
                              elementName(to))
                  : Status();
  });
}

Result<Tensor> Tensor::aligned() const {
  if (reinterpret_cast<uintptr_t>(bytes().data()) % kAlignment == 0) {
    return *this;
  }
  return copyOf(type(), shape(), bytes());
}

} // namespace tilewright
