// Multiplies each tile by itself on the matrix unit.
#include "compute_kernel_api/eltwise_binary.h"

namespace NAMESPACE {
void MAIN {
  constexpr auto input = tt::CBIndex::c_0;
  constexpr auto output = tt::CBIndex::c_16;
  constexpr uint32_t tiles = get_compile_time_arg_val(0);

  binary_op_init_common(input, input, output);
  mul_tiles_init(input, input);
  for (uint32_t tile = 0; tile < tiles; ++tile) {
    cb_wait_front(input, 1);
    tile_regs_acquire();
    mul_tiles(input, input, 0, 0, 0);
    tile_regs_commit();
    cb_pop_front(input, 1);

    cb_reserve_back(output, 1);
    tile_regs_wait();
    pack_tile(0, output);
    tile_regs_release();
    cb_push_back(output, 1);
  }
}
} // namespace NAMESPACE
