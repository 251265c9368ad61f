// RUN: ttmlir-opt %s --ttir-decompose --ttir-optimize | FileCheck %s

!t = tensor<8x8xf32>
!column = tensor<8x1xf32>

// CHECK-LABEL: func.func @square
// CHECK-NEXT:    ttir.multiply %arg0, %arg0
func.func @square(%x: !t) -> !t {
  %two = ttir.constant {value = dense<2.0> : !t} : !t
  %0 = ttir.pow %x, %two : !t
  return %0 : !t
}

// A third has no exact inverse, and that of 2^127 is a denormal.
// CHECK-LABEL:   func.func @divisors
// CHECK:           ttir.multiply
// CHECK-COUNT-2:   ttir.div
func.func @divisors(%x: !t) -> !t {
  %four = ttir.constant {value = dense<4.0> : !t} : !t
  %three = ttir.constant {value = dense<3.0> : !t} : !t
  %huge = ttir.constant {value = dense<0x7f000000> : !t} : !t
  %0 = ttir.div %x, %four : !t
  %1 = ttir.div %0, %three : !t
  %2 = ttir.div %1, %huge : !t
  return %2 : !t
}

// CHECK-LABEL: func.func @softmax
// CHECK:         %[[TOP:.*]] = ttir.max
// CHECK:         ttir.ne %[[TOP]]
// CHECK:         ttir.reciprocal {{.*}} : tensor<8x1xf32>
// CHECK-NOT:     = ttir.div
func.func @softmax(%x: !t) -> (!t, tensor<8x1xi1>) {
  %lowest = ttir.constant {value = dense<0xff800000> : !t} : !t
  %hidden = ttir.eq %x, %lowest : (!t, !t) -> tensor<8x8xi1>
  %seen = ttir.logical_not %hidden : tensor<8x8xi1>
  %any = ttir.reduce_or %seen {dim_arg = [1], keep_dim = true} : (tensor<8x8xi1>) -> tensor<8x1xi1>
  %top = ttir.max %x {dim_arg = [1], keep_dim = true} : (!t) -> !column
  %0 = ttir.subtract %x, %top : (!t, !column) -> !t
  %1 = ttir.exp %0 : !t
  %total = ttir.sum %1 {dim_arg = [1], keep_dim = true} : (!t) -> !column
  %2 = ttir.div %1, %total : (!t, !column) -> !t
  return %2, %any : !t, tensor<8x1xi1>
}

// Without the shift, the sum may be too large to have a reciprocal.
// CHECK-LABEL: func.func @unshifted
// CHECK:         ttir.div
func.func @unshifted(%x: !t) -> !t {
  %0 = ttir.exp %x : !t
  %total = ttir.sum %0 {dim_arg = [1], keep_dim = true} : (!t) -> !column
  %1 = ttir.div %0, %total : (!t, !column) -> !t
  return %1 : !t
}
