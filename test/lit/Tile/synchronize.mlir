// RUN: ttmlir-opt %s --tile-assign-dst --tile-assign-buffers --tile-synchronize | FileCheck %s

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

// CHECK:      tile.parallel
// CHECK-NEXT:   tile.sync reader reserve of {{.*}}!cb_in0
// CHECK-NEXT:   tile.load
// CHECK-NEXT:   tile.sync reader await_reads
// CHECK-NEXT:   tile.sync reader push of {{.*}}!cb_in0
// CHECK-NEXT:   tile.sync compute wait of {{.*}}!cb_in0
// CHECK-NEXT:   tile.sync compute acquire_dst
// CHECK-NEXT:   tile.unpack
// CHECK-NEXT:   tile.sync compute pop of {{.*}}!cb_in0
// CHECK-NEXT:   tile.apply exp
// CHECK-NEXT:   tile.sync compute commit_dst
// CHECK-NEXT:   tile.sync compute reserve of {{.*}}!cb_out0
// CHECK-NEXT:   tile.sync compute await_dst
// CHECK-NEXT:   tile.pack
// CHECK-NEXT:   tile.sync compute release_dst
// CHECK-NEXT:   tile.sync compute push of {{.*}}!cb_out0
// CHECK-NEXT:   tile.sync writer wait of {{.*}}!cb_out0
// CHECK-NEXT:   tile.store
// CHECK-NEXT:   tile.sync writer flush_writes
// CHECK-NEXT:   tile.sync writer pop of {{.*}}!cb_out0
// CHECK-NEXT: }
// CHECK-NEXT: tile.sync writer await_writes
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
