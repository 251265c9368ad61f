// Nothing is implicit in the core dialect.
// RUN: ttmlir-opt %s --split-input-file --verify-diagnostics

func.func @no_broadcast(%x: tensor<4x8xf32>, %y: tensor<8xf32>) {
  // expected-error @+1 {{needs its operand to be 'tensor<4x8xf32>'}}
  %0 = core.elementwise add %x, %y : (tensor<4x8xf32>, tensor<8xf32>) -> tensor<4x8xf32>
  return
}

// -----

func.func @no_promotion(%x: tensor<4xi32>) {
  // expected-error @+1 {{i32}}
  %0 = core.elementwise exp %x : tensor<4xi32>
  return
}

// -----

func.func @arity(%x: tensor<4xf32>) {
  // expected-error @+1 {{add takes 2 operand(s)}}
  %0 = core.elementwise add %x : tensor<4xf32>
  return
}

// -----

func.func @no_negative_axis(%x: tensor<4xf32>) {
  // expected-error @+1 {{ax}}
  %0 = core.reduce add %x over [-1] : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @depths_differ(%x: tensor<4x8xf32>) {
  // expected-error @+1 {{'core.contract' op}}
  %0 = core.contract %x, %x : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  return
}
