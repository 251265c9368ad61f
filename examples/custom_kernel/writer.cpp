// Streams tiles from the compute kernel to DRAM.
#include "dataflow_api.h"

void kernel_main() {
  constexpr auto output = tt::CBIndex::c_16;
  const InterleavedAddrGen<true> pages{get_arg_val<uint32_t>(0), TILE_BYTES};
  const uint32_t tiles = get_arg_val<uint32_t>(1);

  for (uint32_t tile = 0; tile < tiles; ++tile) {
    cb_wait_front(output, 1);
    noc_async_write(get_read_ptr(output), get_noc_addr(tile, pages),
                    TILE_BYTES);
    noc_async_write_barrier();
    cb_pop_front(output, 1);
  }
}
