// RUN: ttmlir-opt --split-input-file --stablehlo-to-ttir-pipeline %s | FileCheck %s --implicit-check-not=stablehlo

// CHECK-LABEL: @both_syntaxes
func.func @both_syntaxes(%x: tensor<2x3xf32>, %w: tensor<3x4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  // CHECK-COUNT-2: ttir.dot_general %arg0, %arg1 {{.*}}contract_dims_lhs = array<i64: 1>, contract_dims_rhs = array<i64: 0>
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0], precision = [DEFAULT, HIGHEST] : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = "stablehlo.dot_general"(%x, %w) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %0, %1 : tensor<2x4xf32>, tensor<2x4xf32>
}

// -----

// CHECK-LABEL: @a_loop_carries_only_what_changes
func.func @a_loop_carries_only_what_changes(%x: tensor<f32>, %limit: tensor<f32>) -> tensor<f32> {
  // CHECK: scf.while (%[[X:.*]] = %arg0) : (tensor<f32>) -> tensor<f32>
  // CHECK-NEXT: ttir.lt %[[X]], %arg1
  %0:2 = stablehlo.while(%a = %x, %b = %limit) : tensor<f32>, tensor<f32>
  cond {
    %less = stablehlo.compare LT, %a, %b, FLOAT : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  } do {
    %twice = stablehlo.add %a, %a : tensor<f32>
    stablehlo.return %twice, %b : tensor<f32>, tensor<f32>
  }
  return %0#0 : tensor<f32>
}

// -----

// CHECK-LABEL: @a_running_sum
func.func @a_running_sum(%x: tensor<8xf32>) -> tensor<8xf32> {
  // CHECK-NEXT: ttir.cumsum %arg0 {dim = 0
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %0 = "stablehlo.reduce_window"(%x, %zero) <{padding = dense<[[7, 0]]> : tensor<1x2xi64>, window_dimensions = array<i64: 8>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<8xf32>, tensor<f32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// -----

sdy.mesh @mesh = <["x"=1]>

// CHECK-LABEL: @one_device(%arg0: tensor<4xf32> {ttcore.argument_type = #tt.argument_type<parameter>, ttir.name = "w"})
func.func @one_device(%x: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> tensor<4xf32> {
  // CHECK-NEXT: %[[Y:.*]] = ttir.erf %arg0 {tt.fast_math = true}
  // CHECK-NEXT: return %[[Y]]
  %0 = stablehlo.custom_call @tt.mark_argument(%x) {mhlo.frontend_attributes = {ttcore.argument_type = "parameter", ttir.name = "w"}} : (tensor<4xf32>) -> tensor<4xf32>
  %1 = sdy.sharding_constraint %0 <@mesh, [{"x", ?}]> : tensor<4xf32>
  %2 = sdy.manual_computation(%1) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%y: tensor<4xf32>) {
    %3 = stablehlo.custom_call @mhlo.erf(%y) {mhlo.attributes = {}, tt.fast_math = true} : (tensor<4xf32>) -> tensor<4xf32>
    sdy.return %3 : tensor<4xf32>
  } : (tensor<4xf32>) -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @the_vendors_decode
func.func @the_vendors_decode(%q: tensor<1x1x2x8xbf16>, %k: tensor<1x2x4x8xbf16>, %at: tensor<1xi32>, %mask: tensor<1x1x2x4xbf16>) -> tensor<1x1x2x8xbf16> {
  // CHECK-NEXT: ttir.scaled_dot_product_attention_decode %arg0, %arg1, %arg1, %arg3, %arg2 {is_causal = false, operandSegmentSizes = array<i32: 1, 1, 1, 1, 1, 0>, scale = 2.500000e-01
  %0 = stablehlo.custom_call @tt.scaled_dot_product_attention_decode(%q, %k, %k, %at, %mask) {mhlo.frontend_attributes = {has_attention_mask = "True", is_causal = "False", scale = "0.25"}} : (tensor<1x1x2x8xbf16>, tensor<1x2x4x8xbf16>, tensor<1x2x4x8xbf16>, tensor<1xi32>, tensor<1x1x2x4xbf16>) -> tensor<1x1x2x8xbf16>
  return %0 : tensor<1x1x2x8xbf16>
}

// -----

// CHECK-LABEL: @flattened_images
func.func @flattened_images(%x: tensor<1x1x48x5xf32>) -> tensor<1x1x12x5xf32> {
  // CHECK-NEXT: ttir.reshape {{.*}} -> tensor<2x4x6x5xf32>
  // CHECK-NEXT: ttir.max_pool2d {{.*}} -> tensor<2x2x3x5xf32>
  // CHECK-NEXT: ttir.reshape {{.*}} -> tensor<1x1x12x5xf32>
  %0 = "ttir.max_pool2d"(%x) <{flattened_compat_info = #ttir<flattened_compat batch_size = 2, input_height = 4, input_width = 6>, kernel = 2, stride = 2, padding = 0, dilation = 1}> : (tensor<1x1x48x5xf32>) -> tensor<1x1x12x5xf32>
  return %0 : tensor<1x1x12x5xf32>
}
