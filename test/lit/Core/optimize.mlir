// RUN: ttmlir-opt %s --ttir-decompose --ttir-optimize --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @moves_that_cancel
// CHECK-NEXT:    return %arg0
func.func @moves_that_cancel(%x: tensor<60x70xf32>) -> tensor<60x70xf32> {
  %0 = "ttir.reshape"(%x) <{shape = [6 : i32, 10 : i32, 70 : i32]}> : (tensor<60x70xf32>) -> tensor<6x10x70xf32>
  %1 = "ttir.permute"(%0) <{permutation = array<i64: 2, 0, 1>}> : (tensor<6x10x70xf32>) -> tensor<70x6x10xf32>
  %2 = "ttir.reshape"(%1) <{shape = [70 : i32, 60 : i32]}> : (tensor<70x6x10xf32>) -> tensor<70x60xf32>
  %3 = "ttir.permute"(%2) <{permutation = array<i64: 1, 0>}> : (tensor<70x60xf32>) -> tensor<60x70xf32>
  return %3 : tensor<60x70xf32>
}

// The relu moves ahead of the first permutation, which then meets the second.
// CHECK-LABEL: func.func @sinks_permutation
// CHECK-NEXT:    %[[OUT:.+]] = core.elementwise relu %arg0
// CHECK-NEXT:    return %[[OUT]]
func.func @sinks_permutation(%x: tensor<7x32x64xf32>) -> tensor<7x32x64xf32> {
  %0 = "ttir.permute"(%x) <{permutation = array<i64: 2, 0, 1>}> : (tensor<7x32x64xf32>) -> tensor<64x7x32xf32>
  %1 = "ttir.relu"(%0) : (tensor<64x7x32xf32>) -> tensor<64x7x32xf32>
  %2 = "ttir.permute"(%1) <{permutation = array<i64: 1, 2, 0>}> : (tensor<64x7x32xf32>) -> tensor<7x32x64xf32>
  return %2 : tensor<7x32x64xf32>
}

// As tiles of 1x1, these weights would take 1,024 times their size.
// CHECK-LABEL: func.func @flattens_padded_argument
// CHECK-NEXT:    %[[FLAT:.+]] = tt.repack %arg0 {{.*}} -> tensor<64x128xbf16>
// CHECK-NEXT:    core.remap %[[FLAT]] by [affine_map<(d0, d1, d2, d3) -> (d3, d2)>]
func.func @flattens_padded_argument(%w: tensor<64x128x1x1xbf16>) -> tensor<1x1x128x64xbf16> {
  %0 = "ttir.permute"(%w) <{permutation = array<i64: 2, 3, 1, 0>}> : (tensor<64x128x1x1xbf16>) -> tensor<1x1x128x64xbf16>
  return %0 : tensor<1x1x128x64xbf16>
}
