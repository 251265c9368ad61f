// RUN: ttmlir-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{only 32x32 tiles are supported}}
!tile = !tt.tile<16x32, f32>

// -----

// expected-error @+1 {{a layout's map must give a row and a column}}
#layout = #tt.metal_layout<(d0, d1) -> (d0 mod 2, d1), undef, <1x1>, memref<4x4xf32, #tt.memory_space<l1>>>

// -----

#layout = #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <2x1>, memref<4x8xf32, #tt.memory_space<l1>>>
// expected-error @+1 {{the tensor needs 9 rows, but the layout's shards hold 8}}
func.func private @too_tall(tensor<9x8xf32, #layout>)

// -----

#layout = #tt.metal_layout<(d0, d1, d2) -> (d0 * 2 + d1, d2), undef, <1x1>, memref<64x8xf32, #tt.memory_space<l1>>>
// expected-error @+1 {{the layout's map puts two elements in one place}}
func.func private @overlapping(tensor<2x3x8xf32, #layout>)

// -----

#layout = #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <1x1>, memref<4x8xbf16, #tt.memory_space<l1>>>
// expected-error @+1 {{the layout stores bf16, but the tensor's elements are 'f32'}}
func.func private @other_type(tensor<4x8xf32, #layout>)

// -----

func.func @bad_fidelity(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{'tt.math_fidelity' must be "auto", "lofi", "hifi2", "hifi3" or "hifi4", not "hifi5"}}
  %0 = "ttir.exp"(%x) {tt.math_fidelity = "hifi5"} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
