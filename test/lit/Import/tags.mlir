// RUN: ttmlir-opt %s | FileCheck %s --implicit-check-not=attributes --implicit-check-not=@helper

!t = tensor<4xf32>

// An op's own tag comes first, then its function's, then the call's.
// CHECK-LABEL: func.func @main
// CHECK-NEXT:    ttir.exp %{{.*}} {tt.math_approx = false, tt.math_fidelity = "hifi2", ttir.should_hoist}
// CHECK-NEXT:    ttir.log %{{.*}} {tt.math_approx = true, tt.math_fidelity = "hifi2", ttir.should_hoist}
// CHECK-NEXT:    ttir.neg %{{.*}} {tt.math_fidelity = "lofi"}
func.func @main(%x: !t) -> !t attributes {tt.math_fidelity = "lofi"} {
  %0 = call @helper(%x) {should_hoist, tt.math_fidelity = "hifi2"} : (!t) -> !t
  %1 = ttir.neg %0 {should_hoist = false} : !t
  return %1 : !t
}

func.func private @helper(%x: !t) -> !t attributes {tt.math_approx = true} {
  %0 = ttir.exp %x {tt.math_approx = false} : !t
  %1 = ttir.log %0 : !t
  return %1 : !t
}

// A function with no tensor in its signature is a graph all the same.
// CHECK-LABEL: func.func @no_arguments
// CHECK:         ttir.log
func.func @no_arguments() {
  %0 = ttir.ones : !t
  %1 = call @helper(%0) : (!t) -> !t
  return
}
