// RUN: ttmlir-opt %s --ttir-decompose --ttir-widen-narrow-types | FileCheck %s

// A sum is rounded, and a negation needs no rounding.
// CHECK-LABEL: func.func @halves
// CHECK:         %[[X:.*]] = tt.repack %arg0 : (tensor<4xf16>) -> tensor<4xf32>
// CHECK-NEXT:    %[[SUM:.*]] = core.elementwise add %[[X]], %[[X]]
// CHECK-NEXT:    %[[ROUNDED:.*]] = core.elementwise round_to_f16 %[[SUM]]
// CHECK-NEXT:    %[[NEGATED:.*]] = core.elementwise neg %[[ROUNDED]]
// CHECK-NEXT:    tt.repack %[[NEGATED]] : (tensor<4xf32>) -> tensor<4xf16>
func.func @halves(%x: tensor<4xf16>) -> tensor<4xf16> {
  %0 = ttir.add %x, %x : tensor<4xf16>
  %1 = ttir.neg %0 : tensor<4xf16>
  return %1 : tensor<4xf16>
}

// CHECK-LABEL: func.func @bytes
// CHECK:         %[[SUM:.*]] = core.elementwise add {{.*}} : tensor<4xi32>
// CHECK:         dense<255>
// CHECK:         %[[WRAPPED:.*]] = core.elementwise bitwise_and %[[SUM]]
// CHECK-NEXT:    return %[[WRAPPED]]
func.func @bytes(%x: tensor<4xui8>) -> tensor<4xi32> {
  %0 = ttir.add %x, %x : tensor<4xui8>
  %1 = ttir.typecast %0 : (tensor<4xui8>) -> tensor<4xi32>
  return %1 : tensor<4xi32>
}
