// RUN: ttmlir-opt %s --ttir-decompose --ttir-make-reference=kind=bounds | FileCheck %s --check-prefix=BOUNDS
// RUN: ttmlir-opt %s --ttir-decompose --ttir-make-reference=kind=exact | FileCheck %s --check-prefix=EXACT
// RUN: ttmlir-opt %s --ttir-decompose --ttir-make-reference=kind=perturbed | FileCheck %s --check-prefix=PERTURBED

// A sum of two bf16 has one right answer, and a function's result a radius.
// BOUNDS-LABEL: func.func @sum_and_function
// BOUNDS-SAME:    -> (tensor<4xbf16>, tensor<4xbf16>, tensor<f64>, tensor<4xf64>)
// EXACT-LABEL:  func.func @sum_and_function
// EXACT:          %[[SUM:.+]] = core.elementwise add {{.*}} : tensor<4xf64>
// EXACT:          %[[POWER:.+]] = core.elementwise exp %[[SUM]] {{.*}} : tensor<4xf64>
// EXACT:          return %[[SUM]], %[[POWER]]
// PERTURBED-LABEL: func.func @sum_and_function
// PERTURBED-SAME:    %{{.+}}: tensor<i64>) -> (tensor<4xbf16>, tensor<4xbf16>)
func.func @sum_and_function(%x: tensor<4xbf16>) -> (tensor<4xbf16>, tensor<4xbf16>) {
  %0 = ttir.add %x, %x : tensor<4xbf16>
  %1 = ttir.exp %0 : tensor<4xbf16>
  return %0, %1 : tensor<4xbf16>, tensor<4xbf16>
}

// Weights are not widened, and the bound is by the terms' magnitudes.
// BOUNDS-LABEL: func.func @product
// BOUNDS-SAME:    (%[[X:.+]]: tensor<8x8xbf16>)
// BOUNDS:         %[[A:.+]] = core.elementwise abs %[[X]]
// BOUNDS:         core.contract %[[A]], {{.*}} -> tensor<8x8xf32>
// EXACT-LABEL:  func.func @product
// EXACT-SAME:     (%[[X:.+]]: tensor<8x8xbf16>) -> tensor<8x8xf32>
// EXACT:          core.contract %[[X]], %[[X]] {{.*}} -> tensor<8x8xf32>
func.func @product(%x: tensor<8x8xbf16>) -> tensor<8x8xbf16> {
  %0 = ttir.matmul %x, %x : tensor<8x8xbf16>
  return %0 : tensor<8x8xbf16>
}
