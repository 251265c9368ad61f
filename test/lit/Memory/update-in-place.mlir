// RUN: ttmlir-opt %s --ttir-decompose --ttir-fuse --convert-core-to-tile --tile-update-in-place | FileCheck %s

!cache = tensor<1x2x128x64xbf16>
!row = tensor<1x2x1x64xbf16>

// The caller may still need its cache, so only the runtime can omit the copy. The
// second update is the only reader of the first's result.
// CHECK:     %[[COPY:.+]] = tile.program ins(%arg0 : {{.*}}may_hand_over
// CHECK:     %[[FIRST:.+]] = tile.program {{.*}} outs(%[[COPY]] :
// CHECK:       tile.scatter
// CHECK-NOT: may_hand_over
// CHECK:     tile.program {{.*}} outs(%[[FIRST]] :
// CHECK:       tile.scatter
func.func @twice(%cache: !cache, %row: !row, %i: tensor<1xi32>, %j: tensor<1xi32>) -> !cache {
  %0 = ttir.update_cache %cache, %row, %i {batch_offset = 0} : (!cache, !row, tensor<1xi32>) -> !cache
  %1 = ttir.update_cache %0, %row, %j {batch_offset = 0} : (!cache, !row, tensor<1xi32>) -> !cache
  return %1 : !cache
}
