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
  %in = "ttmetal.alloc"() <{address = 0, size = 2048, memory_space = #dram}> : () -> !device
  %out = "ttmetal.alloc"() <{address = 2048, size = 2048, memory_space = #dram}> : () -> !device
  %0 = "ttmetal.host_write"(%x, %in) : (!host, !device) -> !device

  %1 = "ttmetal.dispatch"(%0, %out) <{
    operandSegmentSizes = array<i32: 1, 1>,
    core_ranges = [#ttmetal.core_range<0x0, 1x1>,
                   #ttmetal.core_range<0x0, 1x1>,
                   #ttmetal.core_range<0x0, 1x1>],
    kernelConfigs = [#ttkernel.noc_config<noc0>,
                     #ttkernel.tensix_config<hifi4, false, false, []>,
                     #ttkernel.noc_config<noc1>],
    runtime_args = [[#ttmetal.address<0>, 8 : i32], [], [#ttmetal.address<1>, 8 : i32]]
  }> ({
  ^reader(%cb: !in):
    ttkernel.external "reader.cpp" {defines = {TILE_BYTES = "2048"}}
    ttkernel.return
  }, {
  ^compute(%from: !in, %to: !out):
    ttkernel.external "square.cpp" {compile_args = array<i32: 8>}
    ttkernel.return
  }, {
  ^writer(%cb: !out):
    ttkernel.external "writer.cpp" {defines = {TILE_BYTES = "2048"}}
    ttkernel.return
  }) : (!device, !device) -> !device

  %y = "ttmetal.host_read"(%1) : (!device) -> !host
  "ttmetal.dealloc"(%in) : (!device) -> ()
  "ttmetal.dealloc"(%out) : (!device) -> ()
  return %y : !host
}
