// RUN: ttmlir-opt --split-input-file --verify-diagnostics %s

func.func @broadcasting(%a: tensor<4xf32>, %b: tensor<5xf32>) {
  // expected-error @+1 {{cannot broadcast [4] with [5]}}
  %0 = ttir.add %a, %b : (tensor<4xf32>, tensor<5xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @result(%a: tensor<4xf32>) {
  // expected-error @+1 {{gives shape [4], but is declared [5]}}
  %0 = ttir.exp %a : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @axis(%a: tensor<4xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1}}
  %0 = ttir.sum %a {dim_arg = [1]} : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @repeated_axis(%a: tensor<4x4xf32>) {
  // expected-error @+1 {{names axis 1 twice}}
  %0 = ttir.sum %a {dim_arg = [1, -1]} : (tensor<4x4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @depth(%a: tensor<2x3xf32>, %b: tensor<4x5xf32>) {
  // expected-error @+1 {{multiplies 3 columns of [2, 3] with 4 rows of [4, 5]}}
  %0 = ttir.matmul %a, %b : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @contraction(%a: tensor<3xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{pairs axes of lengths [3] with [4]}}
  %0 = ttir.dot_general %a, %b {batch_dims_lhs = [], batch_dims_rhs = [], contract_dims_lhs = [0], contract_dims_rhs = [0]} : (tensor<3xf32>, tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @reshape(%a: tensor<6xf32>) {
  // expected-error @+1 {{cannot reshape [6] to [4, -1]}}
  %0 = ttir.reshape %a {shape = [4, -1]} : (tensor<6xf32>) -> tensor<4x2xf32>
  return
}

// -----

func.func @permutation(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{needs 2 entries in 'permutation', but has 1}}
  %0 = ttir.permute %a {permutation = [0]} : (tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @broadcast(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast its input from [2] to [4]}}
  %0 = ttir.broadcast %a {broadcast_dimensions = [2]} : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @step(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot have a step of 0}}
  %0 = ttir.index %a {dim = 0, begin = 0, end = 4, step = 0} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pattern(%a: tensor<4x2xf32>) {
  // expected-error @+1 {{needs a pattern that names each of the 2 axes}}
  %0 = ttir.rearrange %a {pattern = "a b -> (a c)"} : (tensor<4x2xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @concat(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{needs its input to have shape [2, 3], not [2, 4]}}
  %0 = ttir.concat %a, %b {dim = 0} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @gather(%a: tensor<2x3xf32>, %b: tensor<4x3xi32>) {
  // expected-error @+1 {{cannot fit [4, 3] within [2, 3]}}
  %0 = ttir.gather %a, %b {dim = 1} : (tensor<2x3xf32>, tensor<4x3xi32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @cache(%a: tensor<2x1x8x4xf32>, %b: tensor<2x1x2x4xf32>) {
  // expected-error @+1 {{cannot write [2, 1, 2, 4] from user 1}}
  %0 = ttir.fill_cache %a, %b {batch_offset = 1} : (tensor<2x1x8x4xf32>, tensor<2x1x2x4xf32>) -> tensor<2x1x8x4xf32>
  return
}

// -----

func.func @topk(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot take 5 of 4}}
  %0:2 = ttir.topk %a {k = 5} : (tensor<4xf32>) -> (tensor<5xf32>, tensor<5xi32>)
  return
}

// -----

func.func @channels(%a: tensor<1x4x4x3xf32>, %b: tensor<2x2x1x1xf32>) {
  // expected-error @+1 {{to 3 channels in 1 groups}}
  %0 = ttir.conv2d %a, %b {groups = 1, stride = 1, padding = 0, dilation = 1} : (tensor<1x4x4x3xf32>, tensor<2x2x1x1xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @kernel(%a: tensor<1x4x4x3xf32>) {
  // expected-error @+1 {{needs 'kernel' to be at least 1}}
  %0 = ttir.max_pool2d %a {kernel = 0, stride = 1, padding = 0, dilation = 1} : (tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32>
  return
}

// -----

func.func @norm(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{has normalized_shape [2], which does not end [2, 4]}}
  %0 = ttir.rms_norm %a {normalized_shape = [2]} : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @heads(%a: tensor<1x3x2x4xf32>, %b: tensor<1x2x2x4xf32>, %c: tensor<1x2x2x4xf32>) {
  // expected-error @+1 {{cannot attend from [1, 3, 2, 4]}}
  %0 = ttir.scaled_dot_product_attention %a, %b, %c : (tensor<1x3x2x4xf32>, tensor<1x2x2x4xf32>, tensor<1x2x2x4xf32>) -> tensor<1x3x2x4xf32>
  return
}

// -----

func.func @remap_rank(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs an affine map from 2 dimensions}}
  %0 = ttir.remap %a by [affine_map<(i) -> (i)>] : (tensor<4xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @remap_guard(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs its last guard to be (0 == 0)}}
  %0 = ttir.remap %a by [affine_map<(i) -> (i)>] if [affine_set<(i) : (i - 1 >= 0)>] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

!t = tensor<1x1x2x2xf32>
func.func @mask_of_integers(%x: !t, %mask: tensor<1x1x2x2xi32>) {
  // expected-error @+1 {{needs a mask of floats}}
  %0 = ttir.scaled_dot_product_attention %x, %x, %x, %mask : (!t, !t, !t, tensor<1x1x2x2xi32>) -> !t
  return
}

// -----

func.func @causal_with_a_mask(%x: tensor<1x1x2x2xf32>) {
  // expected-error @+1 {{takes a mask or 'is_causal = true', not both}}
  %0 = ttir.scaled_dot_product_attention %x, %x, %x, %x {is_causal = true} : tensor<1x1x2x2xf32>
  return
}
