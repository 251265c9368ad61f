// RUN: ttmlir-opt --ttir-decompose --mlir-print-local-scope %s | FileCheck %s
// RUN: ttmlir-opt --ttir-decompose %s | ttmlir-opt --ttir-decompose --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @operands_get_one_shape_and_type
// CHECK-SAME:    (%[[X:.+]]: tensor<2x3xf32>, %[[Y:.+]]: tensor<3xbf16>)
// CHECK-NEXT:    %[[WIDE:.+]] = core.elementwise typecast %[[Y]] {tt.math_approx = true, ttir.origin = "ttir.lt"}
// CHECK-NEXT:    %[[ROWS:.+]] = core.remap %[[WIDE]] by [affine_map<(d0, d1) -> (d1)>] {tt.math_approx
// CHECK-NEXT:    %[[LESS:.+]] = core.elementwise lt %[[X]], %[[ROWS]] {{.*}} -> tensor<2x3xi1>
// CHECK-NEXT:    core.elementwise typecast %[[LESS]] {{.*}} -> tensor<2x3xbf16>
func.func @operands_get_one_shape_and_type(%x: tensor<2x3xf32>, %y: tensor<3xbf16>) -> tensor<2x3xbf16> {
  %0 = ttir.lt %x, %y {tt.math_approx = true} : (tensor<2x3xf32>, tensor<3xbf16>) -> tensor<2x3xbf16>
  return %0 : tensor<2x3xbf16>
}

// CHECK-LABEL: func.func @padding_is_a_guard
// CHECK:         %[[ONE:.+]] = core.constant {{.*}}dense<1.0{{.*}}> : tensor<f32>
// CHECK-NEXT:    core.remap %{{.*}}, %[[ONE]]
// CHECK-SAME:      by [affine_map<(d0) -> (d0 - 2)>, affine_map<(d0) -> ()>]
// CHECK-SAME:      if [affine_set<(d0) : (d0 - 2 >= 0)>, affine_set<(d0) : (0 == 0)>]
func.func @padding_is_a_guard(%x: tensor<4xf32>) -> tensor<6xf32> {
  %0 = ttir.pad %x {padding = [2, 0], value = 1.0} : (tensor<4xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// CHECK-LABEL: func.func @embedding_is_a_lookup
// CHECK-SAME:    (%[[IDS:.+]]: tensor<3xi32>, %[[TABLE:.+]]: tensor<100x8xf32>)
// CHECK-NEXT:    core.remap %[[TABLE]] by [affine_map<(d0, d1)[s0] -> (s0, d1)>]
// CHECK-SAME:      with %[[IDS]] at [affine_map<(d0, d1) -> (d0)>] limits [99]
func.func @embedding_is_a_lookup(%ids: tensor<3xi32>, %table: tensor<100x8xf32>) -> tensor<3x8xf32> {
  %0 = ttir.embedding %ids, %table : (tensor<3xi32>, tensor<100x8xf32>) -> tensor<3x8xf32>
  return %0 : tensor<3x8xf32>
}

// CHECK-LABEL: func.func @batches_stack_only_when_that_is_cheap
// CHECK:         core.contract {{.*}} : (tensor<128x8xf32>, tensor<8x8xf32>)
// CHECK:         core.contract {{.*}} : (tensor<2x50x8xf32>, tensor<2x8x8xf32>)
func.func @batches_stack_only_when_that_is_cheap(%a: tensor<2x64x8xf32>, %b: tensor<2x50x8xf32>, %w: tensor<8x8xf32>) -> (tensor<2x64x8xf32>, tensor<2x50x8xf32>) {
  %0 = ttir.matmul %a, %w : (tensor<2x64x8xf32>, tensor<8x8xf32>) -> tensor<2x64x8xf32>
  %1 = ttir.matmul %b, %w : (tensor<2x50x8xf32>, tensor<8x8xf32>) -> tensor<2x50x8xf32>
  return %0, %1 : tensor<2x64x8xf32>, tensor<2x50x8xf32>
}

// CHECK-LABEL: func.func @convolution_is_a_matmul_of_patches
// CHECK:         core.contract {{.*}} : (tensor<36x27xbf16>, tensor<27x16xbf16>) -> tensor<36x16xbf16>
func.func @convolution_is_a_matmul_of_patches(%x: tensor<1x6x6x3xbf16>, %w: tensor<16x3x3x3xbf16>) -> tensor<1x6x6x16xbf16> {
  %0 = ttir.conv2d %x, %w {stride = 1, padding = 1, dilation = 1, groups = 1} : (tensor<1x6x6x3xbf16>, tensor<16x3x3x3xbf16>) -> tensor<1x6x6x16xbf16>
  return %0 : tensor<1x6x6x16xbf16>
}
