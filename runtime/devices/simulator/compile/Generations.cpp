#include "runtime/devices/simulator/compile/Generations.h"

namespace tilewright::sim {
namespace {

constexpr KernelHeader kMachineHeaders[] = {
#include "embedded/MachineHeaders.inc"
#include "embedded/SfpiHeaders.inc"
};

constexpr KernelHeader kMetalium059Headers[] = {
#include "embedded/Metalium059Headers.inc"
};

/// In the order of fb::KernelApi.
constexpr Generation kGenerations[] = {
    {kMetalium059Headers,
     {"dataflow_api.h", "kernel_main"},
     {"compute_kernel_api/common.h", "chlkc::math_main"}},
};
static_assert(std::size(kGenerations) == size_t(fb::KernelApi::MAX) + 1);

} // namespace

const Generation &generationOf(fb::KernelApi api) {
  return kGenerations[size_t(api)];
}

std::span<const KernelHeader> machineHeaders() { return kMachineHeaders; }

} // namespace tilewright::sim
