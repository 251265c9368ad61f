// RUN: ttmlir-opt %s --ttir-decompose --ttir-place --verify-diagnostics | FileCheck %s
// RUN: not ttmlir-compile %s -o %t.ttm --cpu-fallback=off 2>&1 | FileCheck %s --check-prefix OFF

// CHECK-LABEL: func.func @mixed
func.func @mixed(%x: tensor<4xf64>, %y: tensor<4xf32>) -> (tensor<4xf64>, tensor<4xf32>) {
  // CHECK: core.elementwise exp {{.*}}ttir.should_hoist
  // OFF: place.mlir:[[@LINE+2]]:8: error: 'ttir.exp' cannot run on the device: it needs all of 64 bits, and the device has 32
  // expected-remark @+1 {{'ttir.exp' runs on the CPU: it needs all of 64 bits, and the device has 32}}
  %0 = "ttir.exp"(%x) : (tensor<4xf64>) -> tensor<4xf64>
  // This would go to the device only to come back.
  // CHECK: core.remap {{.*}}ttir.should_hoist
  %1 = "ttir.reverse"(%y) <{dimensions = array<i64: 0>}> : (tensor<4xf32>) -> tensor<4xf32>
  // expected-remark @+1 {{'ttir.atan' runs on the CPU: it has no device kernel}}
  %2 = "ttir.atan"(%1) : (tensor<4xf32>) -> tensor<4xf32>
  // CHECK: core.elementwise neg %{{.*}} {ttir.origin = "ttir.neg"}
  %3 = "ttir.neg"(%2) : (tensor<4xf32>) -> tensor<4xf32>
  return %0, %3 : tensor<4xf64>, tensor<4xf32>
}

#at = affine_map<() -> ()>
#always = affine_set<() : (0 == 0)>
!t = tensor<f32>
func.func @nine_sources(%x: !t) -> !t {
  // expected-remark @+1 {{'ttir.remap' runs on the CPU: a kernel reads at most 8 sources}}
  %0 = ttir.remap %x, %x, %x, %x, %x, %x, %x, %x, %x by [#at, #at, #at, #at, #at, #at, #at, #at, #at]
      if [#always, #always, #always, #always, #always, #always, #always, #always, #always]
      : (!t, !t, !t, !t, !t, !t, !t, !t, !t) -> !t
  return %0 : !t
}
