// Copies between host tensors and device values, changing type and layout.
#pragma once

#include "runtime/devices/Device.h"
#include "runtime/tensor/Tensor.h"

namespace tilewright {

/// What a write leaves in the parts of its pages that hold no element.
enum class Padding { Zeros, Any };

/// The layout is a checked one for the tensor's shape. An element that its
/// format cannot hold is an error. Both add the bytes that cross to `moved`.
Status writeToDevice(Device &device, const DeviceBuffer &buffer,
                     const fb::LayoutT &layout, const Tensor &tensor,
                     Padding padding, uint64_t &moved);
Result<Tensor> readFromDevice(Device &device, const DeviceBuffer &buffer,
                              const fb::LayoutT &layout, ElementType type,
                              const Shape &shape, uint64_t &moved);

} // namespace tilewright
