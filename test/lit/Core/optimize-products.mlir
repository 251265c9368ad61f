// RUN: ttmlir-opt %s --ttir-decompose --ttir-grade-products --cse --ttir-optimize | FileCheck %s

!x = tensor<1x64xbf16>
!w = tensor<64x64xbf16>

// CHECK-LABEL: func.func @thin_products_are_merged
// CHECK:         core.contract {{.*}} -> tensor<1x128xbf16>
// CHECK-NOT:     core.contract
func.func @thin_products_are_merged(%x: !x, %q: !w, %k: !w) -> (!x, !x) {
  %0 = ttir.matmul %x, %q : (!x, !w) -> !x
  %1 = ttir.matmul %x, %k : (!x, !w) -> !x
  return %0, %1 : !x, !x
}

// CHECK-LABEL: func.func @a_parameter_is_checked_apart
// CHECK:         core.reduce add {{.*}} -> tensor<1x64xf32>
// CHECK:         core.contract {{.*}}unchecked_rhs
func.func @a_parameter_is_checked_apart(
    %x: tensor<1x256xbf16>,
    %w: tensor<256x64xbf16> {ttcore.argument_type = #ttcore.argument_type<parameter>}) -> !x {
  %0 = ttir.matmul %x, %w : (tensor<1x256xbf16>, tensor<256x64xbf16>) -> !x
  return %0 : !x
}

// The four heads that share their keys become rows, and the division comes last.
// CHECK-LABEL: func.func @grouped_attention
// CHECK:         core.contract {{.*}} -> tensor<1x2x4x96xf32>
// CHECK:         %[[WEIGHTS:.+]] = core.elementwise exp
// CHECK:         core.contract %[[WEIGHTS]], {{.*}} -> tensor<1x2x4x64xf32>
// CHECK:         core.elementwise reciprocal
func.func @grouped_attention(%q: tensor<1x8x1x64xbf16>, %k: tensor<1x2x96x64xbf16>) -> tensor<1x8x1x64xbf16> {
  %0 = "ttir.scaled_dot_product_attention"(%q, %k, %k) {is_causal = false}
      : (tensor<1x8x1x64xbf16>, tensor<1x2x96x64xbf16>, tensor<1x2x96x64xbf16>) -> tensor<1x8x1x64xbf16>
  return %0 : tensor<1x8x1x64xbf16>
}
