// RUN: ttmlir-opt %s --ttir-decompose --ttir-grade-products | FileCheck %s
// RUN: ttmlir-opt %s --ttir-apply-options=fast-math=true --ttir-decompose --ttir-grade-products \
// RUN:   | FileCheck %s --check-prefix FAST --implicit-check-not "ttir.exact = true"
// Without the pass, no f32 product takes the matrix unit.
// RUN: ttmlir-opt %s --ttir-allocate | FileCheck %s --check-prefix UNGRADED
// UNGRADED-COUNT-4: tile.exact_product
// UNGRADED-NEXT:    tile.yield

!half = tensor<8x8xbf16>
!single = tensor<8x8xf32>

// FAST: core.contract {{.*}}tt.fast_math = true

// CHECK-LABEL: func.func @f32_operands
// CHECK:         core.contract {{.*}}ttir.exact = true
func.func @f32_operands(%a: !single) -> !half {
  %0 = ttir.matmul %a, %a : !single
  %1 = ttir.typecast %0 : (!single) -> !half
  return %1 : !half
}

// CHECK-LABEL: func.func @from_bf16_to_bf16
// CHECK:         core.contract {{.*}}ttir.exact = false
func.func @from_bf16_to_bf16(%a: !half) -> !half {
  %0 = ttir.typecast %a : (!half) -> !single
  %1 = ttir.matmul %0, %0 : !single
  %2 = ttir.exp %1 : !single
  %3 = ttir.typecast %2 : (!single) -> !half
  return %3 : !half
}

// CHECK-LABEL: func.func @returned_as_f32
// CHECK:         core.contract {{.*}}ttir.exact = true
func.func @returned_as_f32(%a: !half) -> !single {
  %0 = ttir.matmul %a, %a : (!half, !half) -> !single
  return %0 : !single
}

// A cosine of a large angle shows the angle's low bits, even in bf16.
// CHECK-LABEL: func.func @rotary
// CHECK:         core.contract {{.*}}ttir.exact = true
func.func @rotary(%a: !half) -> !half {
  %0 = ttir.matmul %a, %a : (!half, !half) -> !single
  %1 = ttir.cos %0 : !single
  %2 = ttir.typecast %1 : (!single) -> !half
  return %2 : !half
}

// CHECK-LABEL: func.func @tagged
// CHECK:         core.contract {{.*}}ttir.exact = false
func.func @tagged(%a: !single) -> !single attributes {tt.fast_math = true} {
  %0 = ttir.matmul %a, %a : !single
  return %0 : !single
}
