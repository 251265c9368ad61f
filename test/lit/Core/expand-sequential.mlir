// RUN: ttmlir-opt %s --ttir-decompose --ttir-expand-sequential | FileCheck %s

// CHECK-LABEL: func.func @running_sum
// CHECK-COUNT-3: core.elementwise add
// CHECK-NOT:     core.elementwise add
func.func @running_sum(%x: tensor<7xf32>) -> tensor<7xf32> {
  %0 = ttir.cumsum %x {dim = 0} : tensor<7xf32>
  return %0 : tensor<7xf32>
}

// All the columns have the same positions, so those are compared once.
// CHECK-LABEL: func.func @rows
// CHECK:         core.elementwise eq {{.*}} -> tensor<2x100xi1>
// CHECK:         core.remap %arg2, %arg0 by
func.func @rows(%cache: tensor<100x64xf32>, %at: tensor<2x1xi32>, %rows: tensor<2x64xf32>)
    -> tensor<100x64xf32> {
  %0 = ttir.broadcast %at {broadcast_dimensions = [1, 64]} : (tensor<2x1xi32>) -> tensor<2x64xi32>
  %1 = ttir.scatter %cache, %0, %rows {dim = 0}
      : (tensor<100x64xf32>, tensor<2x64xi32>, tensor<2x64xf32>) -> tensor<100x64xf32>
  return %1 : tensor<100x64xf32>
}

// CHECK-LABEL: func.func @too_long
// CHECK:         core.sort
func.func @too_long(%x: tensor<16385xf32>) -> tensor<16385xf32> {
  %0:2 = ttir.sort %x : (tensor<16385xf32>) -> (tensor<16385xf32>, tensor<16385xi32>)
  return %0#0 : tensor<16385xf32>
}
