#pragma once

#include "schema/program_generated.h"

#include <tt-metalium/kernel_types.hpp>

#include <variant>

namespace tilewright::metalium {

namespace metal = tt::tt_metal;

/// The last argument of CreateKernel.
using KernelConfig = std::variant<metal::DataMovementConfig,
                                  metal::ComputeConfig, metal::EthernetConfig>;

KernelConfig toMetalium(const fb::KernelConfigUnion &config,
                        const fb::KernelSourceT &source);

tt::DataFormat toMetalium(fb::DataFormat format);

} // namespace tilewright::metalium
