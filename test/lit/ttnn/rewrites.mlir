// RUN: ttmlir-opt %s --convert-ttir-to-ttnn | FileCheck %s

// CHECK-LABEL: func.func @dot_general_transposes_for_free
// CHECK-NOT:     ttnn.permute
// CHECK:         ttnn.reshape{{.*}} -> tensor<6x4xf32
// CHECK:         ttnn.matmul{{.*}}transpose_a = false, transpose_b = true
// CHECK-NEXT:    ttnn.reshape{{.*}} -> tensor<2x3x5xf32
func.func @dot_general_transposes_for_free(%a: tensor<2x3x4xf32>, %b: tensor<5x4xf32>) -> tensor<2x3x5xf32> {
  %0 = ttir.dot_general %a, %b {batch_dims_lhs = [], contract_dims_lhs = [2], batch_dims_rhs = [], contract_dims_rhs = [1]}
      : (tensor<2x3x4xf32>, tensor<5x4xf32>) -> tensor<2x3x5xf32>
  return %0 : tensor<2x3x5xf32>
}

// CHECK-LABEL: func.func @broadcast_is_a_copy_only_where_needed
// CHECK-NOT:     ttnn.repeat
// CHECK:         %[[WIDE:.+]] = ttnn.repeat{{.*}}array<i64: 4, 1>
// CHECK-NOT:     ttnn.repeat
// CHECK:         ttnn.add{{.*}} : (tensor<4x8xf32, #dram_tile>, tensor<1x8xf32, #dram_tile>)
// CHECK:         ttnn.exp %[[WIDE]]
func.func @broadcast_is_a_copy_only_where_needed(%x: tensor<4x8xf32>, %row: tensor<1x8xf32>)
    -> (tensor<4x8xf32>, tensor<4x8xf32>) {
  %0 = ttir.broadcast %row {broadcast_dimensions = [4, 1]} : (tensor<1x8xf32>) -> tensor<4x8xf32>
  %1 = ttir.add %x, %0 : tensor<4x8xf32>
  %2 = ttir.exp %0 : tensor<4x8xf32>
  return %1, %2 : tensor<4x8xf32>, tensor<4x8xf32>
}

// CHECK-LABEL: func.func @reshapes_cancel
// CHECK-NEXT:    return %arg0
func.func @reshapes_cancel(%x: tensor<1x8xf32>) -> tensor<1x8xf32> {
  %0 = ttir.squeeze %x {dim = 0} : (tensor<1x8xf32>) -> tensor<8xf32>
  %1 = ttir.reshape %0 {shape = [1, 8]} : (tensor<8xf32>) -> tensor<1x8xf32>
  return %1 : tensor<1x8xf32>
}

// CHECK-LABEL: func.func @what_the_library_lacks_is_generic
// CHECK:         ttnn.generic{{.*}}op = "ttir.reverse"
func.func @what_the_library_lacks_is_generic(%x: tensor<8xf32>) -> tensor<8xf32> {
  %0 = ttir.reverse %x {dimensions = [0]} : tensor<8xf32>
  return %0 : tensor<8xf32>
}
