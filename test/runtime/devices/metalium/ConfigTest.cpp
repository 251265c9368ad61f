// From a kernel's config, as the worker receives it, to CreateKernel's
// argument. This needs the vendor's headers, so scripts/setup-metalium builds
// it.

#include "runtime/devices/metalium/worker/Config.h"
#include "runtime/devices/metalium/Channel.h"

#include <gtest/gtest.h>

namespace tilewright::metalium {
namespace {

template <typename Expected, typename Config> Expected convert(Config config) {
  fb::KernelT sent;
  sent.cores = std::make_unique<fb::CoreRange>(0, 0, 1, 1);
  sent.config.Set(std::move(config));
  flatbuffers::DetachedBuffer bytes = serialize(sent);
  auto received = deserialize<fb::KernelT>({bytes.data(), bytes.size()});

  fb::KernelSourceT source;
  source.compile_args = {7, 9};
  source.defines.push_back(std::make_unique<fb::DefineT>());
  source.defines[0]->name = "ROWS";
  source.defines[0]->value = "4";

  auto result = std::get<Expected>(toMetalium(received.value().config, source));
  EXPECT_EQ(result.compile_args, source.compile_args);
  EXPECT_EQ(result.defines.at("ROWS"), "4");
  return result;
}

TEST(Config, EthernetKeepsItsRoleAndNoc) {
  fb::EthernetConfigT config;
  config.noc = fb::Noc::Noc1;
  auto sender = convert<metal::EthernetConfig>(config);
  EXPECT_EQ(sender.eth_mode, metal::Eth::SENDER);
  EXPECT_EQ(sender.noc, metal::NOC::NOC_1);

  config.role = fb::EthernetRole::Receiver;
  config.noc = fb::Noc::Noc0;
  auto receiver = convert<metal::EthernetConfig>(config);
  EXPECT_EQ(receiver.eth_mode, metal::Eth::RECEIVER);
  EXPECT_EQ(receiver.noc, metal::NOC::NOC_0);
}

TEST(Config, TheNocChoosesTheProcessor) {
  fb::NocConfigT config;
  auto reader = convert<metal::DataMovementConfig>(config);
  EXPECT_EQ(reader.noc, metal::NOC::NOC_0);
  EXPECT_EQ(reader.processor, metal::DataMovementProcessor::RISCV_1);

  config.noc = fb::Noc::Noc1;
  auto writer = convert<metal::DataMovementConfig>(config);
  EXPECT_EQ(writer.noc, metal::NOC::NOC_1);
  EXPECT_EQ(writer.processor, metal::DataMovementProcessor::RISCV_0);
}

TEST(Config, ComputeKeepsEachSwitchApart) {
  for (int on = 0; on < 4; ++on) {
    fb::TensixConfigT config;
    config.fp32_dest_acc_en = on == 0;
    config.math_approx_mode = on == 1;
    config.dst_full_sync_en = on == 2;
    config.bfp8_pack_precise = on == 3;
    auto result = convert<metal::ComputeConfig>(config);
    EXPECT_EQ(result.fp32_dest_acc_en, on == 0);
    EXPECT_EQ(result.math_approx_mode, on == 1);
    EXPECT_EQ(result.dst_full_sync_en, on == 2);
    EXPECT_EQ(result.bfp8_pack_precise, on == 3);
  }
}

TEST(Config, ComputeGetsAnUnpackModeForEveryCb) {
  fb::TensixConfigT config;
  config.math_fidelity = fb::MathFidelity::HiFi2;
  config.unpack_to_dest_mode = {fb::UnpackToDestMode::Default,
                                fb::UnpackToDestMode::Fp32};
  std::vector modes(32, UnpackToDestMode::Default);
  modes[1] = UnpackToDestMode::UnpackToDestFp32;
  auto result = convert<metal::ComputeConfig>(config);
  EXPECT_EQ(result.math_fidelity, MathFidelity::HiFi2);
  EXPECT_EQ(result.unpack_to_dest_mode, modes);
}

} // namespace
} // namespace tilewright::metalium
