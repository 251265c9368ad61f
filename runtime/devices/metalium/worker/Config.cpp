#include "runtime/devices/metalium/worker/Config.h"

#include <tt-metalium/circular_buffer_constants.h>

#include <array>

namespace tilewright::metalium {
namespace {

metal::NOC toMetalium(fb::Noc noc) {
  return noc == fb::Noc::Noc0 ? metal::NOC_0 : metal::NOC_1;
}

metal::DataMovementConfig toMetalium(const fb::NocConfigT &config) {
  metal::DataMovementConfig result;
  result.noc = toMetalium(config.noc);
  result.processor = config.noc == fb::Noc::Noc0
                         ? metal::DataMovementProcessor::RISCV_1
                         : metal::DataMovementProcessor::RISCV_0;
  return result;
}

metal::ComputeConfig toMetalium(const fb::TensixConfigT &config) {
  constexpr std::array kFidelities = {MathFidelity::LoFi, MathFidelity::HiFi2,
                                      MathFidelity::HiFi3, MathFidelity::HiFi4};
  metal::ComputeConfig result;
  result.math_fidelity = kFidelities.at(size_t(config.math_fidelity));
  result.fp32_dest_acc_en = config.fp32_dest_acc_en;
  result.dst_full_sync_en = config.dst_full_sync_en;
  result.bfp8_pack_precise = config.bfp8_pack_precise;
  result.math_approx_mode = config.math_approx_mode;
  for (fb::UnpackToDestMode mode : config.unpack_to_dest_mode) {
    result.unpack_to_dest_mode.push_back(
        mode == fb::UnpackToDestMode::Fp32 ? UnpackToDestMode::UnpackToDestFp32
                                           : UnpackToDestMode::Default);
  }
  result.unpack_to_dest_mode.resize(NUM_CIRCULAR_BUFFERS,
                                    UnpackToDestMode::Default);
  return result;
}

metal::EthernetConfig toMetalium(const fb::EthernetConfigT &config) {
  metal::EthernetConfig result;
  result.eth_mode =
      config.role == fb::EthernetRole::Sender ? metal::SENDER : metal::RECEIVER;
  result.noc = toMetalium(config.noc);
  return result;
}

} // namespace

KernelConfig toMetalium(const fb::KernelConfigUnion &config,
                        const fb::KernelSourceT &source) {
  auto withSource = [&](auto result) -> KernelConfig {
    result.compile_args = source.compile_args;
    for (const auto &define : source.defines) {
      result.defines[define->name] = define->value;
    }
    return result;
  };
  switch (config.type) {
  case fb::KernelConfig::NocConfig:
    return withSource(toMetalium(*config.AsNocConfig()));
  case fb::KernelConfig::TensixConfig:
    return withSource(toMetalium(*config.AsTensixConfig()));
  case fb::KernelConfig::EthernetConfig:
    return withSource(toMetalium(*config.AsEthernetConfig()));
  case fb::KernelConfig::NONE:
    break;
  }
  throw std::invalid_argument("a kernel has no config");
}

tt::DataFormat toMetalium(fb::DataFormat format) {
  using enum tt::DataFormat;
  // In the schema's order.
  constexpr std::array kFormats = {Float32, Float16, Float16_b, Bfp8,   Bfp8_b,
                                   Bfp4,    Bfp4_b,  Bfp2,      Bfp2_b, Int32,
                                   UInt32,  UInt16,  UInt8};
  static_assert(kFormats.size() == size_t(fb::DataFormat::MAX) + 1);
  return kFormats.at(size_t(format));
}

} // namespace tilewright::metalium
