// RUN: ttmlir-opt %s --ttir-apply-options=weight-dtype=tagged --ttir-allocate --split-input-file \
// RUN:   --verify-diagnostics --mlir-print-local-scope | FileCheck %s

!t = tensor<32x32xbf16>

// CHECK-LABEL: func.func @four_bits
// CHECK:         ttmetal.host_write %arg1 {{.*}}!tt.tile<32x32, bfp_bf4>
func.func @four_bits(%x: !t, %w: !t {ttcore.weight_dtype = "bfp_bf4"}) -> !t {
  %0 = ttir.matmul %x, %w : !t
  return %0 : !t
}

// CHECK-LABEL: func.func @no_tag
// CHECK-NOT:     bfp_bf8
// expected-warning @+1 {{weight-dtype changes nothing in @no_tag}}
func.func @no_tag(%x: !t, %w: !t) -> !t {
  %0 = ttir.matmul %x, %w : !t
  return %0 : !t
}

// -----

// expected-error @+1 {{must be one of bfp_bf8, bfp_bf4, bf16, f32, not "int4"}}
func.func @unknown(%w: tensor<32x32xbf16> {ttcore.weight_dtype = "int4"}) {
  return
}
