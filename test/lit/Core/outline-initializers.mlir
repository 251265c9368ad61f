// RUN: ttmlir-opt %s --ttir-apply-options=enable-fusion=false --ttir-decompose --ttir-fuse \
// RUN:   --ttir-outline-initializers | FileCheck %s

!t = tensor<64x64xf32>
#weight = #ttcore.argument_type<parameter>

// CHECK:       func.func private @first.init0({{.*}}ttmetal.initializer = "[[KEY:[0-9a-f]+]]"
// CHECK:         core.elementwise exp
// CHECK-LABEL: func.func @first
// CHECK-NEXT:    %[[FIXED:.+]] = call @first.init0(%arg1)
// CHECK-NEXT:    tt.region ins(%arg0, %[[FIXED]] :
func.func @first(%x: !t, %w: !t {ttcore.argument_type = #weight}) -> !t {
  %0 = ttir.exp %w : !t
  %1 = ttir.add %x, %0 : !t
  return %1 : !t
}

// The same work has the same key, and other work another.
// CHECK:       func.func private @second.init0({{.*}}ttmetal.initializer = "[[KEY]]"
// CHECK-NOT:   [[KEY]]
// CHECK:       func.func private @second.init1
// CHECK-NOT:   [[KEY]]
// CHECK-LABEL: func.func @second(
func.func @second(%w: !t {ttcore.argument_type = #weight}, %x: !t) -> (!t, !t) {
  %0 = ttir.exp %w : !t
  %1 = ttir.multiply %x, %0 : !t
  %2 = ttir.log %w : !t
  %3 = ttir.multiply %x, %2 : !t
  return %1, %3 : !t, !t
}
