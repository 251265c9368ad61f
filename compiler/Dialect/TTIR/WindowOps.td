// Ops that slide a window. `stride`, `dilation` and `kernel` are one number or
// one for each axis; `padding` may also be (top, left, bottom, right).

include "compiler/Dialect/TTIR/TTIRBase.td"

class TTIR_ConvolutionLikeOp<string mnemonic, string text, dag attributes>
    : TTIR_Op<mnemonic, text,
              !con((ins TTIR_Tensor:$input, TTIR_Tensor:$weight,
                        Optional<TTIR_Tensor>:$bias), attributes),
              [TTIR_Trait<"ConvolutionLike">]>;

defvar slidingAttributes =
    (ins TTIR_Ints:$stride, TTIR_Ints:$padding, TTIR_Ints:$dilation);
defvar imageAttributes = !con(slidingAttributes,
    (ins TTIR_Int:$groups, TTIR_IntOr<"0">:$batch_dim,
         TTIR_IntOr<"1">:$height_dim, TTIR_IntOr<"2">:$width_dim,
         TTIR_IntOr<"3">:$channel_dim));

def TTIR_Conv1dOp : TTIR_ConvolutionLikeOp<"conv1d",
    "Correlates with a weight of (outputs, inputs / groups, length)",
    !con(slidingAttributes,
         (ins TTIR_Int:$groups, TTIR_IntOr<"0">:$batch_dim,
              TTIR_IntOr<"1">:$length_dim, TTIR_IntOr<"2">:$channel_dim))>;

def TTIR_Conv2dOp : TTIR_ConvolutionLikeOp<"conv2d",
    "Correlates with a weight of (outputs, inputs / groups, height, width)",
    imageAttributes>;

def TTIR_Conv3dOp : TTIR_ConvolutionLikeOp<"conv3d",
    "Correlates with a weight of (outputs, inputs / groups, depth, ...)",
    (ins TTIR_Ints:$stride, TTIR_Ints:$padding, TTIR_Int:$groups,
         OptionalAttr<TTIR_Ints>:$dilation, TTIR_IntOr<"0">:$batch_dim,
         TTIR_IntOr<"1">:$depth_dim, TTIR_IntOr<"2">:$height_dim,
         TTIR_IntOr<"3">:$width_dim, TTIR_IntOr<"4">:$channel_dim,
         DefaultValuedOptionalAttr<TTIR_OneOf<["zeros", "replicate"]>,
                                   "\"zeros\"">:$padding_mode)>;

def TTIR_ConvTranspose2dOp : TTIR_ConvolutionLikeOp<"conv_transpose2d",
    "The gradient of `conv2d`; the weight is (inputs, outputs / groups, ...)",
    !con(imageAttributes, (ins TTIR_Ints:$output_padding))>;

def TTIR_ConvolutionOp : TTIR_ConvolutionLikeOp<"convolution",
    "As `stablehlo.convolution`",
    (ins TTIR_Ints:$window_strides, TTIR_Ints:$padding,
         TTIR_Ints:$input_dilation, TTIR_Ints:$weight_dilation,
         DenseBoolArrayAttr:$window_reversal,
         DictionaryAttr:$convolution_layout, TTIR_Int:$feature_group_count,
         TTIR_Int:$batch_group_count)>;

class TTIR_Pool2dOp<string mnemonic, string text, dag attributes = (ins)>
    : TTIR_Op<mnemonic, text,
              !con((ins TTIR_Tensor:$input, TTIR_Ints:$kernel,
                        TTIR_BoolOr<"false">:$ceil_mode),
                   slidingAttributes, attributes),
              [TTIR_Trait<"Pool2dLike">]>;

def TTIR_MaxPool2dOp : TTIR_Pool2dOp<"max_pool2d",
    "The maximum of each window of an NHWC image">;

def TTIR_MaxPool2dWithIndicesOp : TTIR_Pool2dOp<"max_pool2d_with_indices",
    "`max_pool2d`, and `row * width + column` of each first maximum"> {
  let results = (outs TTIR_Tensor:$values, TTIR_Tensor:$indices);
}

def TTIR_AvgPool2dOp : TTIR_Pool2dOp<"avg_pool2d",
    "The average of each window of an NHWC image",
    (ins TTIR_BoolOr<"true">:$count_include_pad)>;

def TTIR_GlobalAvgPool2dOp : TTIR_CheckedOp<"global_avg_pool2d",
    "The average of each channel of an NHWC image", (ins TTIR_Tensor:$input)>;

def TTIR_PoolingOp : TTIR_CheckedOp<"pooling",
    "As `stablehlo.reduce_window`, on each input",
    (ins Variadic<TTIR_Tensor>:$inputs,
         TTIR_OneOf<["Max", "Average", "Sum"]>:$pooling_method,
         TTIR_Ints:$window_dimensions, TTIR_Ints:$window_strides,
         TTIR_Ints:$base_dilations, TTIR_Ints:$window_dilations,
         TTIR_Ints:$padding)> {
  let results = (outs Variadic<TTIR_Tensor>:$outputs);
}

def TTIR_Upsample2dOp : TTIR_CheckedOp<"upsample2d",
    "Enlarges an NHWC image; `bilinear` samples at half-pixel centres",
    (ins TTIR_Tensor:$input, TTIR_Ints:$scale_factor,
         DefaultValuedOptionalAttr<TTIR_OneOf<["nearest", "bilinear"]>,
                                   "\"nearest\"">:$mode)>;
