// Streams tiles from DRAM to the compute kernel.
#include "dataflow_api.h"

void kernel_main() {
  constexpr auto input = tt::CBIndex::c_0;
  const InterleavedAddrGen<true> pages{get_arg_val<uint32_t>(0), TILE_BYTES};
  const uint32_t tiles = get_arg_val<uint32_t>(1);

  for (uint32_t tile = 0; tile < tiles; ++tile) {
    cb_reserve_back(input, 1);
    noc_async_read(get_noc_addr(tile, pages), get_write_ptr(input), TILE_BYTES);
    noc_async_read_barrier();
    cb_push_back(input, 1);
  }
}
