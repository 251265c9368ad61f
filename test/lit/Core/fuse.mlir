// RUN: ttmlir-opt %s --ttir-decompose --ttir-optimize --ttir-fuse --split-input-file --verify-diagnostics | FileCheck %s

!x = tensor<256x256xbf16>

// CHECK-LABEL: func.func @transpose_bias_and_activation
// CHECK-NEXT:    tt.region
// CHECK:           core.remap
// CHECK:           core.contract
// CHECK:           core.elementwise add
// CHECK:           core.elementwise gelu
// CHECK-NOT:     tt.region
// CHECK:         return
func.func @transpose_bias_and_activation(%a: !x, %w: !x, %bias: tensor<256xbf16>) -> !x {
  %0 = "ttir.matmul"(%a, %w) <{transpose_b = true}> : (!x, !x) -> !x
  %1 = "ttir.add"(%0, %bias) : (!x, tensor<256xbf16>) -> !x
  %2 = "ttir.gelu"(%1) : (!x) -> !x
  return %2 : !x
}

// CHECK-LABEL: func.func @softmax_is_one_region
// CHECK-NEXT:    tt.region
// CHECK-NOT:     tt.region
// CHECK:         return
func.func @softmax_is_one_region(%x: tensor<8192x1024xbf16>) -> tensor<8192x1024xbf16> {
  %0 = "ttir.softmax"(%x) <{dimension = 1 : si32}> : (tensor<8192x1024xbf16>) -> tensor<8192x1024xbf16>
  return %0 : tensor<8192x1024xbf16>
}

// CHECK-LABEL: func.func @shared_work_is_done_once
// CHECK:         = core.elementwise exp
// CHECK-NOT:     = core.elementwise exp
// CHECK:         return
func.func @shared_work_is_done_once(%x: !x) -> (!x, !x) {
  %0 = "ttir.exp"(%x) : (!x) -> !x
  %1 = "ttir.sin"(%0) : (!x) -> !x
  %2 = "ttir.cos"(%0) : (!x) -> !x
  return %1, %2 : !x, !x
}

// Fused, the cosine would be computed again for each of the 64 copies.
// CHECK-LABEL: func.func @broadcast_ends_fusion
// CHECK:         core.elementwise cos
// CHECK-NEXT:    tt.yield
func.func @broadcast_ends_fusion(%x: tensor<64x256x256xbf16>, %angle: !x) -> tensor<64x256x256xbf16> {
  %0 = "ttir.cos"(%angle) : (!x) -> !x
  %1 = "ttir.multiply"(%x, %0) : (tensor<64x256x256xbf16>, !x) -> tensor<64x256x256xbf16>
  return %1 : tensor<64x256x256xbf16>
}

// CHECK-LABEL: func.func @settings_end_fusion
// CHECK:         = core.elementwise exp
// CHECK-NEXT:    tt.yield
func.func @settings_end_fusion(%x: !x) -> !x {
  %0 = "ttir.exp"(%x) {tt.math_approx = true} : (!x) -> !x
  %1 = "ttir.log"(%0) : (!x) -> !x
  return %1 : !x
}

// -----

func.func @not_split(%x: tensor<2xi64>) -> tensor<2xi64> {
  // expected-error @+1 {{needs --ttir-split-wide-types first}}
  %0 = "ttir.add"(%x, %x) : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  return %0 : tensor<2xi64>
}
