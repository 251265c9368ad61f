// RUN: ttmlir-opt %s --ttir-decompose --ttir-optimize | FileCheck %s

!t = tensor<8x8xf32>
!column = tensor<8x1xf32>

// CHECK-LABEL: func.func @softmax
// CHECK:         %[[TOP:.*]] = core.reduce maximum
// CHECK:         core.elementwise ne %[[TOP]]
// CHECK:         core.elementwise reciprocal {{.*}} : tensor<8x1xf32>
// CHECK-NOT:     = core.elementwise div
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
// CHECK:         core.elementwise div
func.func @unshifted(%x: !t) -> !t {
  %0 = ttir.exp %x : !t
  %total = ttir.sum %0 {dim_arg = [1], keep_dim = true} : (!t) -> !column
  %1 = ttir.div %0, %total : (!t, !column) -> !t
  return %1 : !t
}
