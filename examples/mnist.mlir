// A two-layer perceptron that gives each of eight 28x28 images ten class probabilities.
//
// Generated from test/harness/models.py.

func.func @mnist(
    %images: tensor<8x784xf32> {ttir.name = "images"},
    %hidden_weight: tensor<784x128xf32> {ttir.name = "hidden_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %hidden_bias: tensor<128xf32> {ttir.name = "hidden_bias", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %logits_weight: tensor<128x10xf32> {ttir.name = "logits_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %logits_bias: tensor<10xf32> {ttir.name = "logits_bias", ttcore.argument_type = #ttcore.argument_type<parameter>}
) -> (tensor<8x10xf32>) {
  %hidden = "ttir.matmul"(%images, %hidden_weight) : (tensor<8x784xf32>, tensor<784x128xf32>) -> tensor<8x128xf32>
  %v1 = "ttir.add"(%hidden, %hidden_bias) : (tensor<8x128xf32>, tensor<128xf32>) -> tensor<8x128xf32>
  %v2 = "ttir.relu"(%v1) : (tensor<8x128xf32>) -> tensor<8x128xf32>
  %logits = "ttir.matmul"(%v2, %logits_weight) : (tensor<8x128xf32>, tensor<128x10xf32>) -> tensor<8x10xf32>
  %v4 = "ttir.add"(%logits, %logits_bias) : (tensor<8x10xf32>, tensor<10xf32>) -> tensor<8x10xf32>
  %probabilities = "ttir.softmax"(%v4) <{dimension = 1 : si32}> : (tensor<8x10xf32>) -> tensor<8x10xf32>
  return %probabilities : tensor<8x10xf32>
}
