// RUN: ttmlir-opt %s --ttir-decompose --split-input-file --verify-diagnostics

func.func @just_fits(%x: tensor<256xf32>) {
  %0 = ttir.argmax %x : (tensor<256xf32>) -> tensor<ui8>
  %1 = ttir.argmax %x : (tensor<256xf32>) -> tensor<bf16>
  return
}

// -----

func.func @argmax(%x: tensor<300xf32>) {
  // expected-error @+1 {{gives positions up to 299, which 'bf16' cannot hold}}
  %0 = ttir.argmax %x : (tensor<300xf32>) -> tensor<bf16>
  return
}

// -----

func.func @topk(%x: tensor<129xf32>) -> tensor<2xi8> {
  // expected-error @+1 {{gives positions up to 128, which 'i8' cannot hold}}
  %0:2 = ttir.topk %x {k = 2} : (tensor<129xf32>) -> (tensor<2xf32>, tensor<2xi8>)
  return %0#1 : tensor<2xi8>
}
