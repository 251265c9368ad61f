// RUN: ttmlir-opt %s --ttir-decompose --ttir-fuse --convert-core-to-tile --ttmetal-insert-transfers | FileCheck %s

!t = tensor<64x64xf32>

// CHECK-LABEL: func.func @writes_once
// CHECK:         %[[PAGES:.+]] = ttmetal.host_write %arg0
// CHECK-NOT:     ttmetal.host_write
// CHECK:         tile.program ins(%[[PAGES]] :
// CHECK-NOT:     ttmetal.host_write
// CHECK:         tile.program ins(%[[PAGES]] :
// CHECK-COUNT-2: ttmetal.host_read
func.func @writes_once(%x: !t) -> (!t, !t) {
  %0 = ttir.sin %x : !t
  %1 = ttir.cos %x : !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: func.func @free_reshape
// CHECK-NOT:     tile.program
// CHECK:         ttmetal.view
// CHECK-NEXT:    ttmetal.host_read
func.func @free_reshape(%x: !t) -> tensor<2x32x64xf32> {
  %0 = ttir.reshape %x {shape = [2, 32, 64]} : (!t) -> tensor<2x32x64xf32>
  return %0 : tensor<2x32x64xf32>
}

// No pages cross the edge of a branch. Own buffers share theirs with a tensor, so nothing moves.
// CHECK-LABEL: func.func @branch
// CHECK:         scf.if
// CHECK-NEXT:      ttmetal.alloc own
// CHECK-NEXT:      ttmetal.host_write %arg1
// CHECK-NEXT:      ttmetal.alloc own
// CHECK:           %[[TENSOR:.+]] = ttmetal.host_read
// CHECK-NEXT:      scf.yield %[[TENSOR]] : tensor<64x64xf32>
func.func @branch(%c: tensor<i1>, %x: !t) -> !t {
  %holds = tensor.extract %c[] : tensor<i1>
  %0 = scf.if %holds -> !t {
    %1 = ttir.exp %x : !t
    scf.yield %1 : !t
  } else {
    scf.yield %x : !t
  }
  return %0 : !t
}
