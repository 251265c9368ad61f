// Gradients, an optimiser, and ops that draw random numbers.

include "compiler/Dialect/TTIR/TTIRBase.td"
include "mlir/IR/BuiltinAttributes.td"

def TTIR_AdamWOp : TTIR_CheckedOp<"adamw", "One step of the AdamW optimiser",
    (ins TTIR_Tensor:$param, TTIR_Tensor:$grad, TTIR_Tensor:$exp_avg,
         TTIR_Tensor:$exp_avg_sq, Optional<TTIR_Tensor>:$max_exp_avg_sq,
         TTIR_Number:$lr, TTIR_Number:$beta1, TTIR_Number:$beta2,
         TTIR_Number:$beta1_pow, TTIR_Number:$beta2_pow, TTIR_Number:$epsilon,
         TTIR_Number:$weight_decay, TTIR_BoolOr<"false">:$stochastic_rounding)> {
  let description = [{
    Gives the next value of each operand but `grad`. With `max_exp_avg_sq` it is
    AMSGrad. `beta1_pow` and `beta2_pow` are the betas to the power of the step's
    number. `stochastic_rounding` rounds a bf16 parameter up or down, with odds
    that keep its mean.
  }];
  let results = (outs Variadic<TTIR_Tensor>:$outputs);
}

def TTIR_BatchNormTrainingOp : TTIR_CheckedOp<"batch_norm_training",
    "Normalises each channel by its own mean and variance, and gives those too",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$scale, TTIR_Tensor:$offset,
         TTIR_Tensor:$running_mean, TTIR_Tensor:$running_variance,
         TTIR_Number:$epsilon, TTIR_Int:$dimension, TTIR_Number:$momentum)> {
  let description = [{
    The running statistics are neither read nor changed, so `momentum` has no
    effect. Compute their next values from the results.
  }];
  let results = (outs TTIR_Tensor:$output, TTIR_Tensor:$batch_mean,
                      TTIR_Tensor:$batch_variance);
}

def TTIR_GeluBackwardOp : TTIR_Op<"gelu_bw",
    "`lhs` times the slope of `gelu` at `rhs`",
    (ins TTIR_Tensor:$lhs, TTIR_Tensor:$rhs,
         OptionalAttr<TTIR_OneOf<["none", "tanh"]>>:$approximate),
    [TTIR_Trait<"Elementwise">]>;

class TTIR_TrainedAttentionOp<string mnemonic, string text, dag inputs,
                              string usualMask, dag attributes = (ins)>
    : TTIR_CheckedOp<mnemonic, text, !con(inputs,
        (ins Optional<TTIR_Tensor>:$attention_mask,
             DefaultValuedOptionalAttr<
                 TTIR_OneOf<["none", "causal", "arbitrary"]>,
                 "\"" # usualMask # "\"">:$mask_type,
             TTIR_NumberOr<"0">:$dropout_probability), attributes)> {
  let description = [{
    Tensors are as for `scaled_dot_product_attention`, with its usual scale. An
    `arbitrary` mask is an operand, and is added to the scaled logits. The
    intermediates are the logarithm of each query's sum of exponentials, repeated
    along the last axis. `dropout_probability` must be 0.
  }];
  let results = (outs Variadic<TTIR_Tensor>:$outputs);
}

def TTIR_AttentionForwardOp : TTIR_TrainedAttentionOp<"sdpa_fw",
    "Attention, and what its gradient needs",
    (ins TTIR_Tensor:$query, TTIR_Tensor:$key, TTIR_Tensor:$value), "causal",
    (ins TTIR_BoolOr<"false">:$return_intermediates)>;

def TTIR_AttentionBackwardOp : TTIR_TrainedAttentionOp<"sdpa_bw",
    "The gradients of the query, the key and the value of `sdpa_fw`",
    (ins TTIR_Tensor:$grad_output, TTIR_Tensor:$attn_output, TTIR_Tensor:$query,
         TTIR_Tensor:$key, TTIR_Tensor:$value, TTIR_Tensor:$intermediates),
    "arbitrary">;

class TTIR_RandomOp<string mnemonic, string text, dag inputs, string details = "">
    : TTIR_CheckedOp<mnemonic, text,
        !con(inputs, (ins OptionalAttr<Builtin_IntegerAttr>:$seed))> {
  let description = details # [{
    The seed decides the random numbers, which are the same in every run. The
    import gives an op with no seed, or with 0, one that no other op has.
  }];
}

def TTIR_RandOp : TTIR_RandomOp<"rand", "Uniform values from `low` to below `high`",
    (ins TTIR_Ints:$size, TTIR_NumberOr<"0">:$low, TTIR_NumberOr<"1">:$high)>;

def TTIR_DropoutOp : TTIR_RandomOp<"dropout",
    "Zeros each element with probability `prob`, and scales the rest",
    (ins TTIR_Tensor:$input, TTIR_NumberOr<"0">:$prob, TTIR_NumberOr<"1">:$scale,
         TTIR_BoolOr<"true">:$use_per_device_seed)>;

def TTIR_SamplingOp : TTIR_RandomOp<"sampling",
    "Draws one of each user's candidate tokens",
    (ins TTIR_Tensor:$input_values, TTIR_Tensor:$input_indices, TTIR_Tensor:$k,
         TTIR_Tensor:$p, TTIR_Tensor:$temp), [{
    The candidates' logits and tokens are (users, candidates), and the rest have
    an element for each user. `temp` multiplies the logits, as on the vendor's
    device, so it is 1 over the temperature. The draw is from the `k` best, and of
    those from the fewest whose probabilities reach `p`. A `k` or a `p` of 0 sets
    no limit.
  }]>;
