// A small image classifier: a strided stem, then a depthwise-separable residual block.
//
// Generated from test/harness/models.py.

func.func @convnet(
    %images: tensor<2x18x18x3xbf16> {ttir.name = "images"},
    %stem_weight: tensor<24x3x3x3xbf16> {ttir.name = "stem_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %scale: tensor<24xbf16> {ttir.name = "scale", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %offset: tensor<24xbf16> {ttir.name = "offset", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %mean: tensor<24xbf16> {ttir.name = "mean", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %variance: tensor<24xbf16> {ttir.name = "variance", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %depthwise_weight: tensor<24x1x3x3xbf16> {ttir.name = "depthwise_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %pointwise_weight: tensor<24x24x1x1xbf16> {ttir.name = "pointwise_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %logits_weight: tensor<24x10xbf16> {ttir.name = "logits_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %logits_bias: tensor<10xbf16> {ttir.name = "logits_bias", ttcore.argument_type = #ttcore.argument_type<parameter>}
) -> (tensor<2x10xbf16>, tensor<2x5x5x24xbf16>) {
  // Stem
  %stem = "ttir.conv2d"(%images, %stem_weight) <{dilation = array<i32: 1, 1>, groups = 1 : i32, padding = array<i32: 1, 1, 1, 1>, stride = array<i32: 2, 2>}> : (tensor<2x18x18x3xbf16>, tensor<24x3x3x3xbf16>) -> tensor<2x9x9x24xbf16>
  %v1 = "ttir.batch_norm_inference"(%stem, %scale, %offset, %mean, %variance) <{dimension = 3 : i32, epsilon = 1.00000000e-05 : f32}> : (tensor<2x9x9x24xbf16>, tensor<24xbf16>, tensor<24xbf16>, tensor<24xbf16>, tensor<24xbf16>) -> tensor<2x9x9x24xbf16>
  %v2 = "ttir.relu"(%v1) : (tensor<2x9x9x24xbf16>) -> tensor<2x9x9x24xbf16>
  %pooled = "ttir.max_pool2d"(%v2) <{ceil_mode = false, dilation = array<i32: 1, 1>, kernel = array<i32: 3, 3>, padding = array<i32: 1, 1, 1, 1>, stride = array<i32: 2, 2>}> : (tensor<2x9x9x24xbf16>) -> tensor<2x5x5x24xbf16>

  // Residual block
  %depthwise = "ttir.conv2d"(%pooled, %depthwise_weight) <{dilation = array<i32: 1, 1>, groups = 24 : i32, padding = array<i32: 1, 1, 1, 1>, stride = array<i32: 1, 1>}> : (tensor<2x5x5x24xbf16>, tensor<24x1x3x3xbf16>) -> tensor<2x5x5x24xbf16>
  %v5 = "ttir.silu"(%depthwise) : (tensor<2x5x5x24xbf16>) -> tensor<2x5x5x24xbf16>
  %pointwise = "ttir.conv2d"(%v5, %pointwise_weight) <{dilation = array<i32: 1, 1>, groups = 1 : i32, padding = array<i32: 0, 0, 0, 0>, stride = array<i32: 1, 1>}> : (tensor<2x5x5x24xbf16>, tensor<24x24x1x1xbf16>) -> tensor<2x5x5x24xbf16>
  %features = "ttir.add"(%pooled, %pointwise) : (tensor<2x5x5x24xbf16>, tensor<2x5x5x24xbf16>) -> tensor<2x5x5x24xbf16>

  // Classifier
  %v8 = "ttir.mean"(%features) <{dim_arg = [1 : i32, 2 : i32], keep_dim = false}> : (tensor<2x5x5x24xbf16>) -> tensor<2x24xbf16>
  %logits = "ttir.matmul"(%v8, %logits_weight) : (tensor<2x24xbf16>, tensor<24x10xbf16>) -> tensor<2x10xbf16>
  %v10 = "ttir.add"(%logits, %logits_bias) : (tensor<2x10xbf16>, tensor<10xbf16>) -> tensor<2x10xbf16>
  return %v10, %features : tensor<2x10xbf16>, tensor<2x5x5x24xbf16>
}
