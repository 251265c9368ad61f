// RUN: ttmlir-opt %s --ttir-decompose --ttir-describe-inputs | FileCheck %s

// It makes no difference that ops are in hoisted functions.
// RUN: ttmlir-opt %s --ttir-cpu-hoist-transform=hoist-ops=embedding,matmul,rsqrt \
// RUN:   --ttir-decompose --ttir-describe-inputs | FileCheck %s

// CHECK-LABEL: func.func @model
// CHECK-SAME:    %arg0: tensor<5xi32> {ttmetal.sample_uniform = array<f64: 0.000000e+00, 1.000000e+02>}
// CHECK-SAME:    %arg1: tensor<100x16xf32>,
// CHECK-SAME:    %arg2: tensor<8x16xf32> {ttmetal.sample_normal = array<f64: 0.000000e+00, 2.500000e-01>}
// CHECK-SAME:    %arg3: tensor<8xf32> {ttmetal.sample_uniform = array<f64: 5.000000e-01, 1.500000e+00>}
func.func @model(%ids: tensor<5xi32>, %table: tensor<100x16xf32>, %weights: tensor<8x16xf32>,
                 %variance: tensor<8xf32>) -> tensor<5x8xf32> {
  %0 = "ttir.embedding"(%ids, %table) : (tensor<5xi32>, tensor<100x16xf32>) -> tensor<5x16xf32>
  %1 = "ttir.matmul"(%0, %weights) <{transpose_b = true}> : (tensor<5x16xf32>, tensor<8x16xf32>) -> tensor<5x8xf32>
  %2 = "ttir.rsqrt"(%variance) : (tensor<8xf32>) -> tensor<8xf32>
  %3 = "ttir.multiply"(%1, %2) : (tensor<5x8xf32>, tensor<8xf32>) -> tensor<5x8xf32>
  return %3 : tensor<5x8xf32>
}
