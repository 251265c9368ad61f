// What exporters and tt-mlir's own passes leave in a file.
// RUN: ttmlir-opt %s --split-input-file | FileCheck %s

!t = tensor<2x2xf32>

// CHECK-LABEL: func.func @main
// CHECK-SAME:    (%arg0: tensor<2x2xf32>, %arg1: tensor<2x2xf32> {ttcore.weight_dtype = "bfp_bf8"}) -> tensor<2x2xbf16> {
// CHECK-NEXT:    ttir.matmul %arg0, %arg1 : tensor<2x2xf32>
// CHECK-NEXT:    ttir.constant {value = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>}
// CHECK-NEXT:    ttir.add
// CHECK-NEXT:    ttir.typecast %{{[0-9]+}} : (
func.func @main(%x: !t {ttcore.kv_cache}, %w: !t) -> tensor<2x2xbf16>
    attributes {tt.function_type = "forward_device"} {
  %0 = ttir.matmul %x, %w {ttcore.weight_dtype = "bfp_bf8"} : !t
  %1 = "ttir.constant"() <{value = dense_resource<bias> : tensor<2xf32>}> : () -> tensor<2xf32>
  %2 = ttir.add %0, %1 : (!t, tensor<2xf32>) -> !t
  %3 = "ttir.typecast"(%2) {dtype = "Float16_b"} : (!t) -> tensor<2x2xbf16>
  return %3 : tensor<2x2xbf16>
}

{-# dialect_resources: {builtin: {bias: "0x040000000000803F00000040"}} #-}

// -----

// CHECK-LABEL: func.func @main(
// CHECK-NEXT: ttir.neg
// CHECK-LABEL: func.func @main_1(
// CHECK-NEXT: ttir.abs
module {
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = call @step(%x) : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func private @step(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = ttir.neg %x : tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
module {
  func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = call @step(%x) : (tensor<4xf32>) -> tensor<4xf32>
    return %0 : tensor<4xf32>
  }
  func.func private @step(%x: tensor<4xf32>) -> tensor<4xf32> {
    %0 = ttir.abs %x : tensor<4xf32>
    return %0 : tensor<4xf32>
  }
}
