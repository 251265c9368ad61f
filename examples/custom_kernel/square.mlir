// A hand-written dispatch: y = x * x on one core, from three C++ files.
//
//   ttrt run examples/custom_kernel/square.mlir

#dram = #tt.memory_space<dram>
#l1 = #tt.memory_space<l1>
#tiles = #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <1x1>,
                          memref<2x4x!tt.tile<32x32, bf16>, #dram>, interleaved>

!host = tensor<64x128xbf16>
!device = tensor<64x128xbf16, #tiles>

// Two pages each: <port, L1 address, what it holds, page size, copies>.
!in = !ttkernel.cb<cb_in0, 98304, memref<2x!tt.tile<32x32, bf16>, #l1>, 2048, 1>
!out = !ttkernel.cb<cb_out0, 102400, memref<2x!tt.tile<32x32, bf16>, #l1>, 2048, 1>

func.func @square(%x: !host) -> !host {
  // The eight tiles take one page in each of eight DRAM banks.
  %in = ttmetal.alloc size 2048 at 0 in #dram : !device
  %out = ttmetal.alloc size 2048 at 2048 in #dram : !device
  %0 = ttmetal.host_write %x : !host to %in : !device

  %1 = ttmetal.dispatch ins(%0 : !device) outs(%out : !device)
    kernel #ttkernel.noc_config<noc0> on <0x0, 1x1>
        args [#ttmetal.address<0>, 8 : i32] (%cb: !in) {
      ttkernel.external "reader.cpp" {defines = {TILE_BYTES = "2048"}}
      ttkernel.return
    }
    kernel #ttkernel.tensix_config<hifi4, false, false, []> on <0x0, 1x1>
        (%from: !in, %to: !out) {
      ttkernel.external "square.cpp" {compile_args = array<i32: 8>}
      ttkernel.return
    }
    kernel #ttkernel.noc_config<noc1> on <0x0, 1x1>
        args [#ttmetal.address<1>, 8 : i32] (%cb: !out) {
      ttkernel.external "writer.cpp" {defines = {TILE_BYTES = "2048"}}
      ttkernel.return
    }

  %y = ttmetal.host_read %1 : !device to !host
  ttmetal.dealloc %in : !device
  ttmetal.dealloc %out : !device
  return %y : !host
}
