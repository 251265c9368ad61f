// RUN: ttmlir-opt %s --ttir-allocate --convert-ttir-to-ttmetal | FileCheck %s

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

// Each kernel is the program without the other two's ops. Inits stay outside the loop.
// CHECK:      ttmetal.dispatch
// CHECK-NEXT:   kernel #ttkernel.noc_config<noc0> on <0x0, 1x8>
// CHECK:          scf.for
// CHECK-NEXT:       ttkernel.cb_reserve_back
// CHECK:            ttkernel.noc_async_read(
// CHECK-NEXT:       ttkernel.noc_async_read_barrier
// CHECK-NEXT:       ttkernel.cb_push_back
// CHECK:        kernel #ttkernel.tensix_config<hifi4, true, false, [unpack_to_dest_fp32]>
// CHECK:          ttkernel.unary_op_init_common
// CHECK:          ttkernel.copy_tile_init
// CHECK-NEXT:     scf.for
// CHECK-NOT:        init
// CHECK:            ttkernel.exp_tile
// CHECK:            ttkernel.pack_tile
// CHECK:        kernel #ttkernel.noc_config<noc1>
// CHECK:            ttkernel.noc_async_write(
// CHECK:          ttkernel.noc_async_write_barrier
func.func @exp(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      %tile = tile.load %in[%i, %j] : !t -> !page
      %0 = tile.unpack %tile[0] : !page -> !dst
      %1 = tile.apply exp %0 : !dst
      %out = tile.pack %1 : !dst -> !page
      tile.store %out at[%i, %j] : !page
    }
  } -> !t
  return %y : !t
}
