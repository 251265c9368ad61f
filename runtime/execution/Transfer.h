// Copies between host tensors and device values, changing type and layout.
#pragma once

#include "runtime/devices/Device.h"
#include "runtime/tensor/Tensor.h"

namespace tilewright {

/// `value` has a checked layout and as many elements as `tensor`. Padding is
/// written as zeros. An element that its format cannot hold is an error.
Status writeToDevice(Device &device, const DeviceBuffer &buffer,
                     const fb::ValueT &value, const Tensor &tensor);

/// Returns the elements of `value` as a tensor of the given type and shape.
Result<Tensor> readFromDevice(Device &device, const DeviceBuffer &buffer,
                              const fb::ValueT &value, ElementType type,
                              const Shape &shape);

} // namespace tilewright
