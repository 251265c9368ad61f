// RUN: ttmlir-opt %s --canonicalize | FileCheck %s

!t = tensor<4x8xf32>
!half = tensor<4x8xbf16>

// CHECK-LABEL: func.func @identity_remap
// CHECK-NEXT:    return %arg0
func.func @identity_remap(%x: !t) -> !t {
  %0 = core.remap %x by [affine_map<(i, j) -> (i, j mod 8)>] : (!t) -> !t
  return %0 : !t
}

// CHECK-LABEL: func.func @remap_of_a_splat
// CHECK-NEXT:    core.constant dense<3.0{{.*}}> : tensor<4x8xf32>
// CHECK-NEXT:    return
func.func @remap_of_a_splat() -> !t {
  %0 = core.constant dense<3.0> : tensor<8xf32>
  %1 = core.remap %0 by [affine_map<(i, j) -> (j)>] : (tensor<8xf32>) -> !t
  return %1 : !t
}

// CHECK-LABEL: func.func @sum_of_one_term
// CHECK-NEXT:    return %arg0
func.func @sum_of_one_term(%x: tensor<4x1xf32>) -> tensor<4x1xf32> {
  %0 = core.reduce add %x over [1] : (tensor<4x1xf32>) -> tensor<4x1xf32>
  return %0 : tensor<4x1xf32>
}

// CHECK-LABEL: func.func @widening_cast_merges
// CHECK-NEXT:    return %arg0
func.func @widening_cast_merges(%x: !half) -> !half {
  %0 = core.elementwise typecast %x : (!half) -> !t
  %1 = core.elementwise typecast %0 : (!t) -> !half
  return %1 : !half
}

// CHECK-LABEL:   func.func @narrowing_cast_stays
// CHECK-COUNT-2:   typecast
func.func @narrowing_cast_stays(%x: !t) -> !t {
  %0 = core.elementwise typecast %x : (!t) -> !half
  %1 = core.elementwise typecast %0 : (!half) -> !t
  return %1 : !t
}

// 259 lies halfway between the bf16 values 258 and 260, and 260 is the even one.
// CHECK-LABEL: func.func @folds_constants
// CHECK-NEXT:    core.constant dense<2.600000e+02>
// CHECK-NEXT:    return
func.func @folds_constants() -> !half {
  %a = core.constant dense<7.0> : !t
  %b = core.constant dense<37.0> : !t
  %0 = core.elementwise multiply %a, %b : !t
  %1 = core.elementwise typecast %0 : (!t) -> !half
  return %1 : !half
}

// -0 + 0 is +0.
// CHECK-LABEL: func.func @adding_zero_stays
// CHECK:         core.elementwise add
func.func @adding_zero_stays(%x: !t) -> !t {
  %zero = core.constant dense<0.0> : !t
  %0 = core.elementwise add %x, %zero : !t
  return %0 : !t
}

// CHECK-LABEL: func.func @square
// CHECK-NEXT:    core.elementwise multiply %arg0, %arg0
func.func @square(%x: !t) -> !t {
  %two = core.constant dense<2.0> : !t
  %0 = core.elementwise pow %x, %two : !t
  return %0 : !t
}

// A third has no exact inverse, and that of 2^127 is a denormal.
// CHECK-LABEL:   func.func @divisors
// CHECK:           core.elementwise multiply
// CHECK-COUNT-2:   core.elementwise div
func.func @divisors(%x: !t) -> !t {
  %four = core.constant dense<4.0> : !t
  %three = core.constant dense<3.0> : !t
  %huge = core.constant dense<0x7f000000> : !t
  %0 = core.elementwise div %x, %four : !t
  %1 = core.elementwise div %0, %three : !t
  %2 = core.elementwise div %1, %huge : !t
  return %2 : !t
}
