// RUN: ttmlir-opt %s --tile-assign-dst --tile-assign-buffers | FileCheck %s
// RUN: not ttmlir-opt %s --tile-assign-buffers 2>&1 | FileCheck %s --check-prefix EARLY
// EARLY: needs --tile-assign-dst first

// A buffer between two threads is deep, so that one can run ahead.
// CHECK-DAG: !cb_in0 = !ttkernel.cb<cb_in0, {{[0-9]+}}, memref<8x!tt.tile<32x32, f32>
// CHECK-DAG: !cb_int0 = !ttkernel.cb<cb_int0, {{[0-9]+}}, memref<1x!tt.tile<32x32, f32>
// CHECK-DAG: !cb_out0 = !ttkernel.cb<cb_out0, {{[0-9]+}}, memref<8x!tt.tile<32x32, f32>

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

// The two loads share a buffer, as one is done before the other starts.
// CHECK: tile.load {{.*}} in !cb_in0>
// CHECK: tile.pack {{.*}} in !cb_int0>
// CHECK: tile.load {{.*}} in !cb_in0>
// CHECK: tile.pack {{.*}} in !cb_out0>
func.func @normalise(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2) {
      %zero = tile.fill (0.0 : f32) : !dst
      %lanes = tile.for (%j < 4) carry(%so_far = %zero) -> !dst {
        %tile = tile.load %in[%i, %j] : !t -> !page
        %0 = tile.unpack %tile[0] : !page -> !dst
        %1 = tile.apply add %so_far, %0 : !dst
        tile.yield %1 : !dst
      }
      %sum = tile.reduce add %lanes over columns : !dst
      tile.for (%j < 4) {
        %tile = tile.load %in[%i, %j] : !t -> !page
        %0 = tile.unpack %tile[0] : !page -> !dst
        %1 = tile.apply div %0, %sum : !dst
        %out = tile.pack %1 : !dst -> !page
        tile.store %out at[%i, %j] : !page
      }
    }
  } -> !t
  return %y : !t
}
