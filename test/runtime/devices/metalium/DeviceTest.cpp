// The back end through the Device interface, on ttsim.

#include "runtime/devices/Device.h"
#include "runtime/devices/metalium/CardLock.h"
#include "runtime/devices/metalium/KernelCache.h"
#include "runtime/devices/metalium/Requests.h"
#include "schema/Chips.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <numeric>

namespace tilewright::metalium {
namespace {

Launch launchOf(std::string body, KernelSettings config = fb::NocConfigT()) {
  KernelLaunch kernel;
  kernel.code.text =
      "#include \"dataflow_api.h\"\nvoid kernel_main() {\n" + body + "\n}\n";
  kernel.code.path = "mine.cpp";
  kernel.config = std::move(config);
  kernel.cores = {0, 0, 1, 1};
  Launch launch;
  launch.kernels = {kernel};
  return launch;
}

TEST(Requests, CarryAnEthernetConfig) {
  fb::EthernetConfigT config;
  config.role = fb::EthernetRole::Receiver;
  config.noc = fb::Noc::Noc1;
  rpc::LaunchT request = describeLaunch(launchOf("", config), "headers");
  const auto *sent = request.dispatch->kernels.at(0)->config.AsEthernetConfig();
  ASSERT_TRUE(sent);
  EXPECT_EQ(sent->role, fb::EthernetRole::Receiver);
  EXPECT_EQ(sent->noc, fb::Noc::Noc1);
}

TEST(Requests, KeyOnWhatMetaliumsCacheIgnores) {
  auto key = [](const fb::TensixConfigT &config, const char *headers) {
    rpc::LaunchT request = describeLaunch(launchOf("", config), headers);
    return request.sources.at(0)->defines.back()->value;
  };
  fb::TensixConfigT plain, unpacked, precise;
  unpacked.unpack_to_dest_mode = {fb::UnpackToDestMode::Fp32};
  precise.bfp8_pack_precise = true;
  EXPECT_EQ(key(plain, "a"), key(plain, "a"));
  EXPECT_NE(key(plain, "a"), key(plain, "b"));
  EXPECT_NE(key(plain, "a"), key(unpacked, "a"));
  EXPECT_NE(key(plain, "a"), key(precise, "a"));
}

TEST(KernelCache, IsNeverShared) {
  auto first = KernelCache::acquire();
  auto second = KernelCache::acquire();
  ASSERT_TRUE(first.ok() && second.ok());
  EXPECT_NE(first->path(), second->path());
}

TEST(KernelCache, IsEmptiedOnceItIsTooLarge) {
  namespace fs = std::filesystem;
  TemporaryDirectory root = std::move(*TemporaryDirectory::create());
  setenv("TILEWRIGHT_CACHE_DIR", root.path().c_str(), 1);
  fs::path build = KernelCache::acquire()->path() / "build";
  ASSERT_TRUE(writeFile(build, {}).ok());
  for (uint64_t size : {1U << 20, 1U << 31}) {
    fs::resize_file(build, size);
    EXPECT_TRUE(KernelCache::acquire().ok());
    EXPECT_EQ(fs::exists(build), size == 1U << 20);
  }
  unsetenv("TILEWRIGHT_CACHE_DIR");
}

TEST(KernelCache, KeepsHeadersInside) {
  std::vector<SupportHeader> headers = {{"a/../../b.h", ""}};
  EXPECT_EQ(KernelCache::acquire()->storeHeaders(headers).status().kind(),
            ErrorKind::InvalidBinary);
}

TEST(CardLock, KeepsOtherProcessesOutWhileItLives) {
  TemporaryDirectory folder = std::move(*TemporaryDirectory::create());
  auto tryInAChild = [&] {
    const Status status = CardLock::acquire(folder.path()).status();
    fmt::print(stderr, "{}", status.message());
    _exit(status.ok() ? 0 : 1);
  };
  {
    auto held = CardLock::acquire(folder.path());
    ASSERT_TRUE(held.ok());
    EXPECT_EXIT(tryInAChild(), testing::ExitedWithCode(1),
                "in use by another process");
  }
  EXPECT_EXIT(tryInAChild(), testing::ExitedWithCode(0), "");
}

class Ttsim : public testing::Test {
protected:
  void SetUp() override {
    if (!std::getenv("TILEWRIGHT_TTSIM")) {
      GTEST_SKIP() << "TILEWRIGHT_TTSIM does not name a libttsim.so";
    }
    open({});
  }

  void TearDown() override {
    device.reset();
    EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1) << "a process is left";
  }

  void open(const DeviceOptions &options) {
    device.reset();
    auto opened = openMetalium(options);
    ASSERT_TRUE(opened.ok()) << opened.status().message();
    device = std::move(*opened);
  }

  Status run(Launch launch) {
    TW_TRY_VALUE(prepared, device->prepare({std::move(launch)}));
    return device->run(*prepared[0]);
  }

  void expectFailure(Launch launch, std::string_view cause) {
    std::string message = run(std::move(launch)).message();
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  }

  std::vector<uint32_t> read(const DeviceBuffer &buffer, uint64_t first = 0) {
    std::vector<uint32_t> words((buffer.pageCount - first) * buffer.pageSize /
                                4);
    EXPECT_EQ(
        device->read(buffer, first, std::as_writable_bytes(std::span(words)))
            .message(),
        "");
    return words;
  }

  std::unique_ptr<Device> device;
};

TEST_F(Ttsim, IsTheBuiltInChip) {
  EXPECT_EQ(writeSystemDesc(device->chip()),
            writeSystemDesc(builtinChip(fb::Arch::WormholeB0)));
}

TEST_F(Ttsim, KernelsFindPagesWhereTheHostPutThem) {
  using enum fb::MemorySpace;
  constexpr uint32_t kPages = 78, kCores = 6, kShards = 0x60000;
  DeviceBuffer sharded = {L1, kShards, 64, kPages, 2, 3};
  for (fb::MemorySpace space : {Dram, L1}) {
    DeviceBuffer interleaved = {space, 0x80000, 64, kPages};
    std::vector<uint32_t> words(kPages * 16);
    std::iota(words.begin(), words.end(), space == Dram ? 1 : 5000);
    ASSERT_TRUE(
        device->write(interleaved, 0, std::as_bytes(std::span(words))).ok());

    Launch launch = launchOf(R"(
      InterleavedAddrGen<IN_DRAM> pages{0x80000, 64};
      for (uint32_t i = 0; i < 13; ++i) {
        noc_async_read(pages.get_noc_addr(get_arg_val<uint32_t>(0) * 13 + i),
                       get_write_ptr(5) + i * 64, 64);
      }
      noc_async_read_barrier();)");
    launch.circularBuffers = {{5, fb::DataFormat::UInt32, kShards, 64, 13}};
    KernelLaunch &kernel = launch.kernels[0];
    kernel.code.defines = {{"IN_DRAM", space == Dram ? "true" : "false"}};
    kernel.cores = {0, 0, 2, 3};
    kernel.runtimeArgs.resize(kCores);
    std::iota(kernel.runtimeArgs.begin(), kernel.runtimeArgs.end(), 0);
    ASSERT_EQ(run(launch).message(), "");

    EXPECT_EQ(read(sharded), words);
    words.erase(words.begin(), words.begin() + 17 * 16);
    EXPECT_EQ(read(sharded, 17), words);
    EXPECT_EQ(read(interleaved, 17), words);
  }
}

TEST_F(Ttsim, KernelsSeeSemaphoresAndFreshHeaders) {
  for (uint32_t offset : {100, 200}) {
    Launch launch = launchOf(R"(
      #include "mine/offset.h"
      *(volatile uint32_t *)0x60000 = *(volatile uint32_t *)get_semaphore(1) +
                                      get_compile_time_arg_val(0) + OFFSET;)");
    launch.kernels[0].code.compileArgs = {20};
    launch.semaphores = {9, 3};
    launch.headers = std::make_shared<std::vector<SupportHeader>>(
        1, SupportHeader{"mine/offset.h",
                         fmt::format("#define OFFSET {}\n", offset)});
    ASSERT_EQ(run(launch).message(), "");
    EXPECT_EQ(read({fb::MemorySpace::L1, 0x60000, 16, 1, 1, 1})[0],
              offset + 23);
  }
}

TEST_F(Ttsim, ReportsFailuresAndRecovers) {
  expectFailure(launchOf("", fb::EthernetConfigT()), "Ethernet");
  expectFailure(launchOf("misspelt();"), "mine.cpp:3");
  expectFailure(launchOf("noc_async_read(get_noc_addr(0x60004), 0x70000, 16);"),
                "ttsim stopped");
  EXPECT_EQ(run(launchOf("")).message(), "");
}

TEST_F(Ttsim, ReportsAHang) {
  Launch launch = launchOf("cb_wait_front(0, 1);");
  launch.circularBuffers = {{0, fb::DataFormat::Float16_b, 0x60000, 2048, 1}};
  expectFailure(launch, "the kernels hang: core (0,0)");

  DeviceOptions options;
  options.debug.timeoutSeconds = 0.5;
  open(options);
  expectFailure(launch, "no answer in 0.5 s");
}

} // namespace
} // namespace tilewright::metalium
