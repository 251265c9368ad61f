// Stands in for a header that Metalium 0.59 includes but does not install.
#pragma once

#include <tt_stl/strong_type.hpp>

#include <cstdint>

namespace tt::tt_metal::distributed {
using MeshTraceId = tt::stl::StrongType<uint32_t, struct MeshTraceIdTag>;
} // namespace tt::tt_metal::distributed
