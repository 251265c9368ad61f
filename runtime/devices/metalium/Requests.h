#pragma once

#include "runtime/devices/Device.h"
#include "runtime/devices/metalium/protocol_generated.h"

namespace tilewright::metalium {

std::unique_ptr<fb::BufferT> describeBuffer(const DeviceBuffer &buffer);

/// `includeDirectory` holds the launch's headers, and is named after them.
rpc::LaunchT describeLaunch(const Launch &launch,
                            const std::filesystem::path &includeDirectory);

} // namespace tilewright::metalium
