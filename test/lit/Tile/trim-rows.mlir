// RUN: ttmlir-opt %s --ttir-decompose --ttir-fuse --convert-core-to-tile --tile-trim-rows | FileCheck %s

// CHECK-LABEL: func.func @five_rows_are_two_groups
// CHECK:         tile.apply exp {{.*}}rows = 8
func.func @five_rows_are_two_groups(%x: tensor<5x64xf32>) -> tensor<5x64xf32> {
  %0 = ttir.exp %x : tensor<5x64xf32>
  return %0 : tensor<5x64xf32>
}

// CHECK-LABEL: func.func @a_sum_of_rows_needs_them_all
// CHECK-NOT:     rows =
// CHECK:         tile.reduce add
// CHECK:         tile.apply tanh {{.*}}rows = 4
func.func @a_sum_of_rows_needs_them_all(%x: tensor<32x64xf32>) -> tensor<1x64xf32> {
  %0 = ttir.exp %x : tensor<32x64xf32>
  %1 = ttir.sum %0 {dim_arg = [0], keep_dim = true} : (tensor<32x64xf32>) -> tensor<1x64xf32>
  %2 = ttir.tanh %1 : tensor<1x64xf32>
  return %2 : tensor<1x64xf32>
}
