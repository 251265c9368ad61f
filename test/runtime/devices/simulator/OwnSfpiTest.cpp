// Cores that run sfpi code of their own side by side must not disturb each
// other, wherever they wait and whichever host thread resumes them.
#include "test/runtime/devices/simulator/Rig.h"

namespace tilewright::test {
namespace {

/// The wait for a neighbour makes each tile take a round.
constexpr const char *kSlowReader = R"(
  for (uint32_t tile = 0; tile < {}; ++tile) {{
    noc_semaphore_inc(get_noc_addr(my_x[0] ^ 1, my_y[0], get_semaphore(0)), 1);
    noc_semaphore_wait_min(reinterpret_cast<volatile uint32_t *>(get_semaphore(0)), tile + 1);
    cb_reserve_back(0, 1);
    noc_async_read(get_noc_addr(0, InterleavedAddrGen<true>{{{}, 4096}}), get_write_ptr(0), 4096);
    noc_async_full_barrier();
    cb_push_back(0, 1);
  }})";

/// Each core adds a number of its own, before a wait and after it, in a slot
/// that its neighbours leave alone. The product passes through a denormal,
/// which the SFPU takes for zero. Lambdas get each call inlined, so that the
/// optimiser sees across the wait.
constexpr const char *kAdder = R"(
#include "compute_kernel_api/eltwise_unary/eltwise_unary.h"
#include "compute_kernel_api/tile_move_copy.h"
#include "llk_math_eltwise_unary_sfpu_init.h"
#include "llk_math_eltwise_unary_sfpu_params.h"
namespace NAMESPACE {{
inline void add(float number) {{
  for (uint32_t step = 0; step < {1}; ++step) {{
    const sfpi::vFloat sum = sfpi::dst_reg[0], tiny = number * 0x1p-100f;
    sfpi::dst_reg[0] = sum + number + tiny * 0x1p-40f * 0x1p70f * 0x1p70f;
  }}
}}
void MAIN {{
  const uint32_t number = get_arg_val<uint32_t>(0), slot = number % 4;
  unary_op_init_common(0, 16);
  llk_math_eltwise_unary_sfpu_init<SfpuType::unused, false>();
  for (uint32_t tile = 0; tile < {0}; ++tile) {{
    tile_regs_acquire();
    copy_tile_init(0);
    cb_wait_front(0, 1);
    copy_tile(0, 0, slot);
    cb_pop_front(0, 1);
    llk_math_eltwise_unary_sfpu_params<false>([=] {{ add(number); }}, slot, 0);
    cb_wait_front(0, 1);
    llk_math_eltwise_unary_sfpu_params<false>([=] {{ add(number); }}, slot, 0);
    tile_regs_commit();
    cb_pop_front(0, 1);
    cb_reserve_back(16, 1);
    tile_regs_wait();
    pack_tile(slot, 16);
    tile_regs_release();
    cb_push_back(16, 1);
  }}
}}
}})";

constexpr const char *kTotaller = R"(
  float total = 0;
  for (uint32_t tile = 0; tile < {}; ++tile) {{
    cb_wait_front(16, 1);
    total += *reinterpret_cast<volatile float *>(get_read_ptr(16));
    cb_pop_front(16, 1);
  }}
  for (uint32_t i = 0; i < 4; ++i) reinterpret_cast<volatile uint32_t *>(0x100000)[i] = total;)";

/// Core n adds n + 1 to each of `tiles` tiles of zeros, `steps` times a call.
void expectOwnTotals(unsigned threads, uint32_t cores, uint32_t tiles,
                     uint32_t steps) {
  const fb::CoreRange row = {0, 0, 1, cores};
  KernelLaunch adder = compute("", wideDst({0}));
  adder.code.text = fmt::format(kAdder, tiles, steps);
  adder.cores = row;
  for (uint32_t core = 0; core < cores; ++core) {
    adder.runtimeArgs.push_back(core + 1);
  }
  Launch launch;
  addCb(launch, 0, 1, kF32);
  addCb(launch, 16, 1, kF32);
  launch.semaphores = {0};
  launch.kernels = {
      mover(0, fmt::format(kSlowReader, 2 * tiles, kDramBase), row), adder,
      mover(1, fmt::format(kTotaller, tiles), row)};

  DeviceOptions options;
  options.threads = threads;
  Rig rig(options);
  rig.write({fb::MemorySpace::Dram, kDramBase, 4096, 1}, Words(1024));
  ASSERT_TRUE(succeeds(rig.run(launch)));
  const Words totals =
      rig.read({fb::MemorySpace::L1, 0x100000, 16, cores, 1, cores});
  for (uint32_t core = 0; core < cores; ++core) {
    EXPECT_EQ(totals[4 * core], (core + 1) * 2 * tiles * steps)
        << "core " << core;
  }
}

TEST(OwnSfpi, GoesOnAfterAWaitOnAnotherHostThread) {
  expectOwnTotals(/*threads=*/4, /*cores=*/8, /*tiles=*/4000, /*steps=*/1);
}

TEST(OwnSfpi, GoesOnAfterALongLoopHasGivenWay) {
  expectOwnTotals(/*threads=*/1, /*cores=*/2, /*tiles=*/1, /*steps=*/1 << 20);
}

} // namespace
} // namespace tilewright::test
