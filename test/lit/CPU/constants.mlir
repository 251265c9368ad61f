// RUN: ttmlir-opt %s --ttir-decompose --ttir-place --ttir-cpu-hoist-transform | FileCheck %s

// A constant is data, so it is not among the ops that run on the CPU.
// CHECK: call {{.*}} {ttir.source_ops = ["ttir.atan2"]}
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = ttir.constant {value = dense<2.0> : tensor<4xf32>} : tensor<4xf32>
  %1 = ttir.atan2 %x, %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}
