// RUN: ttmlir-opt %s --ttir-decompose --ttir-split-wide-types | FileCheck %s

!wide = tensor<4xi64>

// Nothing is known of an argument, so its sum takes two words and a carry.
// CHECK-LABEL: func.func @unknown
// CHECK:         tt.repack %arg0 word 0
// CHECK:         tt.repack %arg0 word 1
// CHECK:         core.elementwise lt
// CHECK:         tt.repack %{{.*}} high %{{.*}}tensor<4xi64>
func.func @unknown(%x: !wide) -> !wide {
  %0 = ttir.add %x, %x : !wide
  return %0 : !wide
}

// CHECK-LABEL: func.func @proven
// CHECK:         %[[SUM:.*]] = core.elementwise add {{.*}} : tensor<4xi32>
// CHECK-NEXT:    tt.repack %[[SUM]] {{[^%]*}}tensor<4xi64>
func.func @proven(%flags: tensor<4xi1>) -> !wide {
  %0 = ttir.typecast %flags : (tensor<4xi1>) -> !wide
  %1 = ttir.add %0, %0 : !wide
  return %1 : !wide
}

// CHECK-LABEL: func.func @high_word_unread
// CHECK-NOT:     word 1
// CHECK:         %[[LOW:.*]] = core.elementwise multiply
// CHECK-NEXT:    return %[[LOW]]
func.func @high_word_unread(%x: !wide) -> tensor<4xi32> {
  %0 = ttir.multiply %x, %x : !wide
  %1 = ttir.typecast %0 : (!wide) -> tensor<4xi32>
  return %1 : tensor<4xi32>
}
