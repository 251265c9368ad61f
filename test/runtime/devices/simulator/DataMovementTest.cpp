// Sound data-movement kernels, and the host's view of memory.
#include "runtime/devices/Trace.h"
#include "schema/Costs.h"
#include "test/runtime/devices/simulator/Rig.h"

#include <numeric>

namespace tilewright::test {
namespace {

Words counting(size_t size) {
  Words words(size);
  std::iota(words.begin(), words.end(), 1);
  return words;
}

/// Core (0,0) reads five pages and multicasts each. Every core sums their first
/// words into its page of an interleaved L1 buffer.
Launch broadcastSum(const fb::ChipDescT &chip, int noc) {
  const fb::CoreRange grid = {0, 0, chip.grid_rows, chip.grid_cols};
  const uint32_t cores = chip.grid_rows * chip.grid_cols;
  Words shared;
  Words own;
  for (uint32_t core = 0; core < cores; ++core) {
    shared.insert(shared.end(),
                  {core, cores - 1, chip.worker_noc_x.front(),
                   chip.worker_noc_y.front(), chip.worker_noc_x.back(),
                   chip.worker_noc_y.back()});
    own.insert(own.end(), {core, cores - 1 - core});
  }
  Launch launch;
  addCb(launch, 0, 2);
  addCb(launch, 1, 1);
  launch.semaphores = {0, 0};
  launch.kernels = {mover(noc, R"(
    auto arg = [](int i) { return get_arg_val<uint32_t>(i); };
    auto *ready = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(0));
    auto *valid = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(1));
    const uint64_t all = noc_index == 0 ? get_noc_multicast_addr(arg(2), arg(3), arg(4), arg(5), 0)
                                        : get_noc_multicast_addr(arg(4), arg(5), arg(2), arg(3), 0);
    for (uint32_t page = 0; page < 5; ++page) {
      cb_reserve_back(0, 1);
      const uint32_t at = get_write_ptr(0);
      if (arg(0) == 0) {
        noc_async_read_page(page, InterleavedAddrGen<true>{4096, 2048}, at);
        noc_async_read_barrier();
        noc_semaphore_wait(ready, arg(1));
        noc_semaphore_set(ready, 0);
        noc_async_write_multicast(at, all | at, 2048, arg(1), true);
        noc_semaphore_set(valid, VALID);
        noc_semaphore_set_multicast(get_semaphore(1), all | get_semaphore(1), arg(1));
        noc_async_writes_flushed();
      } else {
        noc_semaphore_set(valid, INVALID);
        noc_semaphore_inc(get_noc_addr(arg(2), arg(3), get_semaphore(0)), 1);
        while (*valid != VALID && page == 0) {}
        noc_semaphore_wait(valid, VALID);
      }
      cb_push_back(0, 1);
    }
    noc_async_full_barrier();)",
                          grid, shared),
                    mover(1 - noc, R"(
    auto *sum = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_write_ptr(1));
    *sum = get_arg_val<uint32_t>(0);
    for (uint32_t page = 0; page < 5; ++page) {
      cb_wait_front(0, 1);
      *sum = *sum + *reinterpret_cast<uint32_t *>(get_read_ptr(0));
      cb_pop_front(0, 1);
    }
    const InterleavedAddrGen<false> out{0x100000, 16};
    noc_async_write(uint32_t(sum), get_noc_addr(get_arg_val<uint32_t>(1), out), 4);
    noc_async_write_barrier();)",
                          grid, own)};
  return launch;
}

TEST(DataMovement, MulticastsOnEachChipAndNoc) {
  for (const fb::Arch arch : fb::EnumValuesArch()) {
    for (const int noc : {0, 1}) {
      DeviceOptions options;
      options.arch = arch;
      options.threads = 1 + 3 * noc;
      Rig rig(options);
      const fb::ChipDescT &chip = rig.device->chip();
      const uint32_t cores = chip.grid_rows * chip.grid_cols;
      rig.write({fb::MemorySpace::Dram, 4096, 2048, 5}, counting(5 * 512));
      ASSERT_TRUE(succeeds(rig.run(broadcastSum(chip, noc))));
      const Words sums = rig.read({fb::MemorySpace::L1, 0x100000, 16, cores});
      for (uint32_t core = 0; core < cores; ++core) {
        ASSERT_EQ(sums[4 * (cores - 1 - core)], core + 5 + 10 * 512);
      }
      EXPECT_EQ(rig.device->counters().dramReadBytes, 5U * 2048);
    }
  }
}

TEST(DataMovement, ReadsWhatAnotherCoreMade) {
  Launch launch;
  addCb(launch, 0, 1);
  launch.semaphores = {0};
  launch.kernels = {mover(0, R"(
    const uint32_t at = get_write_ptr(0), x = get_absolute_logical_x();
    auto *halves = reinterpret_cast<volatile tt_l1_ptr uint16_t *>(at);
    for (uint32_t i = 0; i < 8; ++i) halves[i] = 100 * x + i;
    noc_semaphore_inc(get_noc_addr(19 - x, my_y[0], get_semaphore(0)), 1);
    noc_semaphore_wait_min(reinterpret_cast<volatile uint32_t *>(get_semaphore(0)), 1);
    noc_async_read(get_noc_addr(19 - x, 18, at), 0x100000, 16);
    noc_async_full_barrier();)",
                          {0, 0, 1, 2})};
  Rig rig;
  ASSERT_TRUE(succeeds(rig.run(launch)));
  const Words words = rig.read({fb::MemorySpace::L1, 0x100000, 16, 2, 1, 2});
  EXPECT_EQ(words[0], 101U << 16 | 100);
  EXPECT_EQ(words[7], 7U << 16 | 6);
}

TEST(DataMovement, EachFormOfTransfer) {
  // Each step moves the 32 bytes whose first word is 1 + 8 * n to place n.
  Launch launch;
  launch.semaphores = {0, 0, 9};
  launch.kernels = {mover(0, R"(
    const uint32_t at = 0x100000, far = 0x110000;
    const uint64_t dram = get_noc_addr_from_bank_id<true>(0, 4096), right = get_noc_addr(19, 18, 0);
    const InterleavedPow2AddrGen<true> pages{4096, 10};
    noc_async_read_one_packet(dram, at, 32);
    noc_async_read_set_state(dram);
    noc_async_read_with_state(4096 + 32, at + 32, 32);
    noc_async_read_one_packet_set_state(dram, 32);
    noc_async_read_one_packet_with_state(4096 + 64, at + 64);
    noc_async_read_partial_page(0, pages, at + 96, 32, 96);
    noc_async_read_barrier();

    noc_async_write_one_packet(at, right | far, 32);
    noc_async_write_one_packet_set_state(right, 32);
    noc_async_write_one_packet_with_state(at + 32, far + 32);
    noc_async_write_multicast_one_packet(at + 64, get_noc_multicast_addr(19, 18, 19, 18, far + 64), 32, 1);
    noc_async_write_page(0, pages, at + 96, 32, 128);
    noc_inline_dw_write(right | (far + 96), 25);
    noc_async_write_barrier();

    noc_semaphore_set_remote(get_semaphore(2), right | get_semaphore(0));
    noc_semaphore_set_multicast_loopback_src(
        get_semaphore(2), get_noc_multicast_addr(18, 18, 19, 18, get_semaphore(1)), 2);
    noc_async_write_barrier();
    noc_semaphore_wait(reinterpret_cast<volatile uint32_t *>(get_semaphore(1)), 9);
    ASSERT(char(200) > 0);)"),
                    mover(0, R"(
    for (int id = 0; id < 2; ++id)
      noc_semaphore_wait(reinterpret_cast<volatile uint32_t *>(get_semaphore(id)), 9);
    ASSERT(get_absolute_logical_x() == 1 && get_relative_logical_x() == 0);)",
                          {0, 1, 1, 1})};
  const DeviceBuffer dram = {fb::MemorySpace::Dram, 4096, 1024, 1};
  Rig rig;
  rig.write(dram, counting(256));
  ASSERT_TRUE(succeeds(rig.run(launch)));
  const Words far = rig.read({fb::MemorySpace::L1, 0x110000, 128, 2, 1, 2});
  EXPECT_EQ(Words(far.begin() + 32, far.begin() + 57), counting(25));
  EXPECT_EQ(rig.read(dram)[32], 25U);
}

TEST(DataMovement, NeverWrittenMemoryIsPoison) {
  const DeviceBuffer buffer = {fb::MemorySpace::Dram, 4096, 32, 14};
  Rig rig;
  rig.write(buffer, counting(14 * 8));
  rig.device->discard(buffer);
  Launch launch;
  addCb(launch, 0, 1);
  launch.kernels = {mover(0, R"(
    auto *words = reinterpret_cast<volatile uint32_t *>(get_write_ptr(0));
    words[1] = 5;
    words[2] = words[100];
    noc_async_write(get_write_ptr(0), get_noc_addr(13, InterleavedAddrGen<true>{4096, 32}), 32);
    noc_async_write_barrier();)")};
  launch.kernels[0].code.generated = false;
  ASSERT_TRUE(succeeds(rig.run(launch)));
  Words expected(14 * 8, 0x7fc17fc1);
  expected[13 * 8 + 1] = 5;
  EXPECT_EQ(rig.read(buffer), expected);
  EXPECT_EQ(rig.device->unwrittenPages(buffer).size(), 13U);
  EXPECT_EQ(rig.notes, std::vector<std::string>{
                           "reader.cpp:6: warning: core (0,0), noc0: a load "
                           "reads L1 that nothing has written"});
}

TEST(DataMovement, HostCopiesStayInBounds) {
  Rig rig;
  std::vector<std::byte> page(64);
  auto kind = [&](DeviceBuffer buffer, uint64_t first) {
    return rig.device->write(buffer, first, page).kind();
  };
  EXPECT_EQ(kind({fb::MemorySpace::Dram, 4096, 64, 2}, 1), ErrorKind::None);
  EXPECT_EQ(kind({fb::MemorySpace::Dram, 4096, 64, 2}, 2),
            ErrorKind::InvalidInput);
  EXPECT_EQ(kind({fb::MemorySpace::Dram, 1 << 30, 64, 2}, 0),
            ErrorKind::InvalidInput);
  EXPECT_EQ(kind({fb::MemorySpace::L1, 4096, 64, 2}, 0),
            ErrorKind::InvalidInput);
  EXPECT_EQ(kind({fb::MemorySpace::L1, kL1Base, 64, 9, 9, 1}, 0),
            ErrorKind::InvalidInput);
}

TEST(DataMovement, CbsOverTensorsNeedNoWaitOrReserve) {
  const DeviceBuffer input = {fb::MemorySpace::L1, kL1Base, 2048, 2, 1, 1};
  const DeviceBuffer output = {
      fb::MemorySpace::L1, kL1Base + 4096, 2048, 2, 1, 1};
  Launch launch;
  addCb(launch, 0, 2, Format::UInt16).over = CircularBufferLaunch::Over::Input;
  addCb(launch, 16, 2, Format::UInt16).over =
      CircularBufferLaunch::Over::Output;
  launch.kernels = {compute(R"(
    tilize_init(::tt::CB::c_in0, 1, ::tt::CBIndex::c_16);
    for (int i = 0; i < 2; ++i) { tilize_block(0, 1, 16); cb_pop_front(0, 1); cb_push_back(16, 1); })")};
  Rig rig;
  rig.write(input, counting(1024));
  ASSERT_TRUE(succeeds(rig.run(launch)));
  // Row 1 of the second tile starts 16 words into it, and lands 8 words in.
  EXPECT_EQ(rig.read(output)[512 + 8], 1U + 512 + 16);
}

TEST(Dprint, ShowsTheChosenCoresInOrder) {
  DeviceOptions options;
  options.debug.dprintCores = {{2, 0}, {1, 0}};
  Rig rig(options);
  Launch launch;
  addCb(launch, 0, 1);
  launch.kernels = {mover(0, R"(
    auto *halves = reinterpret_cast<uint16_t *>(get_write_ptr(0));
    halves[0] = 0x3fc0; halves[256] = 0x4000; halves[512] = 0xc040; halves[768] = 0;
    DPRINT << "x=" << get_absolute_logical_x() << ' ' << -3 << " " << HEX() << 255 << DEC()
           << SETW(6) << FIXED() << SETPRECISION(2) << BF16(halves[0]) << ENDL();
    if (get_absolute_logical_x() == 2)
      DPRINT << SETW(0) << TSLICE(0, 0, SliceRange::hw0_32_16()) << "end";)",
                          {0, 0, 1, 3})};
  launch.kernels[0].code.text.insert(0, "#include \"debug/dprint.h\"\n");
  ASSERT_TRUE(succeeds(rig.run(launch)));
  EXPECT_EQ(rig.printed,
            (std::vector<std::string>{"core (1,0), noc0: x=1 -3 ff  1.50",
                                      "core (2,0), noc0: x=2 -3 ff  1.50",
                                      "core (2,0), noc0: 1.50 2.00",
                                      "core (2,0), noc0: -3.00 0.00",
                                      "core (2,0), noc0: end"}));
}

TEST(Dprint, ShowsPagesAndTiles) {
  Rig rig;
  Launch launch;
  addCb(launch, 0, 1);
  launch.kernels = {mover(0, R"(
    auto *halves = reinterpret_cast<uint16_t *>(get_write_ptr(0));
    for (int i = 0; i < 1024; ++i) halves[i] = i % 2 ? 0x3fc0 : 0;
    tt::data_movement::common::print_bf16_pages(get_write_ptr(0), 3, 1, 1);
    tt::data_movement::common::print_u8_pages(get_write_ptr(0), 4, 1);
    tt::compute::common::print_full_tile(0);)")};
  launch.kernels[0].code.text.insert(0, "#include \"debug/dprint_pages.h\"\n");
  ASSERT_TRUE(succeeds(rig.run(launch)));
  ASSERT_EQ(rig.printed.size(), 34U);
  EXPECT_EQ(rig.printed[0], "core (0,0), noc0: 1: 1.5 0 1.5");
  EXPECT_EQ(rig.printed[1], "core (0,0), noc0: 0: 0 0 c0 3f");
  EXPECT_TRUE(rig.printed[33].starts_with("core (0,0), noc0: 31: 0 1.5 0 1.5"));
}

TEST(Trace, PricesEachWordOfABlockStore) {
  LaunchTrace trace;
  Rig rig;
  rig.trace = &trace;
  Launch launch;
  launch.kernels = {mover(
      0, "__builtin_memset(reinterpret_cast<void *>(0x100000), 0, 20000);")};
  ASSERT_TRUE(succeeds(rig.run(launch)));
  uint32_t cycles = 0;
  for (const TraceEvent &event : trace.cores[0].streams[CoreTrace::Noc0]) {
    cycles += event.kind == TraceEvent::Kind::Instructions ? event.amount : 0;
  }
  EXPECT_NEAR(cycles, 5000 * perf::kStoreCycles, 20);
}

TEST(Trace, ListsEachThreadsEvents) {
  using enum TraceEvent::Kind;
  LaunchTrace trace;
  Rig rig;
  rig.trace = &trace;
  rig.run({{compute(R"(
    unary_op_init_common(0, 16); cb_wait_front(0, 1); acquire_dst(); copy_tile(0, 0, 0);
    cb_reserve_back(16, 1); pack_tile(0, 16); release_dst(); cb_push_back(16, 1);)"),
            {Tiles::of(Format::Float16_b, 1, [](uint32_t) { return 1; })}}});
  auto kinds = [&](CoreTrace::Stream stream) {
    std::vector<TraceEvent::Kind> found;
    for (const TraceEvent &event : trace.cores.at(0).streams[stream]) {
      found.push_back(event.kind);
    }
    std::erase(found, Instructions);
    return found;
  };
  EXPECT_EQ(kinds(CoreTrace::Noc0),
            (std::vector{ReserveBack, DramRead, ReadBarrier, PushBack}));
  EXPECT_EQ(kinds(CoreTrace::Math),
            (std::vector{Configure, Configure, WaitFront, DstAcquire, Unpack,
                         Math, DstCommit}));
  EXPECT_EQ(kinds(CoreTrace::Pack),
            (std::vector{Configure, DstWait, ReserveBack, Pack, DstRelease,
                         PushBack}));
  EXPECT_EQ(trace.cores[0].streams[CoreTrace::Noc1].at(1).amount, 4096U);
}

} // namespace
} // namespace tilewright::test
