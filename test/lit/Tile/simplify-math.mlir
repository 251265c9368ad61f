// RUN: ttmlir-opt %s --ttir-decompose --ttir-fuse --convert-core-to-tile --tile-simplify-math \
// RUN:   | FileCheck %s

!t = tensor<64x64xbf16>
!wide = tensor<64x64xf32>

// CHECK-LABEL: func.func @a_relu_hides_the_sign_of_zero
// CHECK:         tile.apply multiply {{.*}} {plain}
// CHECK:         tile.apply add {{.*}} {plain}
// CHECK:         tile.apply relu {{.*}} {plain}
func.func @a_relu_hides_the_sign_of_zero(%x: !t, %y: !t) -> !t {
  %zero = "ttir.constant"() {value = dense<0.0> : !t} : () -> !t
  %0 = ttir.multiply %x, %y : (!t, !t) -> !t
  %1 = ttir.add %0, %y : (!t, !t) -> !t
  %2 = ttir.maximum %zero, %1 : (!t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: func.func @a_reciprocal_shows_it
// CHECK-NOT:     plain
// CHECK:         return
func.func @a_reciprocal_shows_it(%x: !wide, %y: !wide) -> !wide {
  %0 = ttir.multiply %x, %y : (!wide, !wide) -> !wide
  %1 = ttir.reciprocal %0 : (!wide) -> !wide
  %2 = ttir.relu %1 : (!wide) -> !wide
  return %2 : !wide
}

// CHECK-LABEL: func.func @an_f32_is_multiplied_only_by_an_exact_reciprocal
// CHECK:         tile.fill(2.5{{0*}}e-01 : f32)
// CHECK-NEXT:    tile.apply multiply
// CHECK:         tile.apply div
func.func @an_f32_is_multiplied_only_by_an_exact_reciprocal(%x: !wide) -> !wide {
  %four = "ttir.constant"() {value = dense<4.0> : !wide} : () -> !wide
  %three = "ttir.constant"() {value = dense<3.0> : !wide} : () -> !wide
  %0 = ttir.div %x, %four : (!wide, !wide) -> !wide
  %1 = ttir.div %0, %three : (!wide, !wide) -> !wide
  return %1 : !wide
}
