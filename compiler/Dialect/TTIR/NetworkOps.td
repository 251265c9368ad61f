// Products, normalisation and attention. On 16-bit floats they compute in f32.

include "compiler/Dialect/TTIR/TTIRBase.td"

def TTIR_MeanOp : TTIR_ReductionOp<"mean", "Average over axes">;
def TTIR_ReduceAndOp : TTIR_ReductionOp<"reduce_and", "All are non-zero">;
def TTIR_ReduceOrOp : TTIR_ReductionOp<"reduce_or", "Any is non-zero">;

def TTIR_LinearOp : TTIR_CheckedOp<"linear", "A `matmul`, plus a bias",
    (ins TTIR_Tensor:$a, TTIR_Tensor:$b, Optional<TTIR_Tensor>:$bias,
         TTIR_BoolOr<"false">:$transpose_a, TTIR_BoolOr<"false">:$transpose_b)>;

def TTIR_DotGeneralOp : TTIR_CheckedOp<"dot_general", "Contracts any axes",
    (ins TTIR_Tensor:$lhs, TTIR_Tensor:$rhs, TTIR_Ints:$batch_dims_lhs,
         TTIR_Ints:$contract_dims_lhs, TTIR_Ints:$batch_dims_rhs,
         TTIR_Ints:$contract_dims_rhs)> {
  let description = [{
    The result has the batch axes, then the free axes of `lhs`, then those of
    `rhs`.
  }];
}

def TTIR_SoftmaxOp : TTIR_CheckedOp<"softmax", "Softmax along an axis",
    (ins TTIR_Tensor:$input, TTIR_Int:$dimension,
         TTIR_BoolOr<"false">:$numericStable)> {
  let description = [{
    The maximum is always subtracted first, whatever `numericStable` says.
  }];
}

class TTIR_TrailingNormOp<string mnemonic, string text>
    : TTIR_OpWithOptionals<mnemonic, text,
        (ins TTIR_Tensor:$input), ["weight", "bias"],
        (ins TTIR_Ints:$normalized_shape, TTIR_NumberOr<"1e-5">:$epsilon)>;

def TTIR_LayerNormOp : TTIR_TrailingNormOp<"layer_norm",
    "Gives the last axes mean 0 and variance 1">;
def TTIR_RMSNormOp : TTIR_TrailingNormOp<"rms_norm",
    "Divides by the root mean square of the last axes">;

def TTIR_GroupNormOp : TTIR_OpWithOptionals<"group_norm",
    "Gives each sample's groups of channels mean 0 and variance 1",
    (ins TTIR_Tensor:$input), ["input_mask", "weight", "bias"],
    (ins TTIR_Int:$num_groups, TTIR_NumberOr<"1e-12">:$epsilon,
         TTIR_IntOr<"3">:$channel_dim)>;

def TTIR_BatchNormInferenceOp : TTIR_CheckedOp<"batch_norm_inference",
    "Normalises each channel by a given mean and variance",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$scale, TTIR_Tensor:$offset,
         TTIR_Tensor:$mean, TTIR_Tensor:$variance, TTIR_Number:$epsilon,
         TTIR_Int:$dimension)>;

def TTIR_AttentionOp : TTIR_OpWithOptionals<"scaled_dot_product_attention",
    "Attention over (batch, heads, tokens, depth)",
    (ins TTIR_Tensor:$query, TTIR_Tensor:$key, TTIR_Tensor:$value),
    ["attention_mask", "attention_sink"],
    (ins TTIR_BoolOr<"true">:$is_causal, OptionalAttr<TTIR_Number>:$scale,
         OptionalAttr<TTIR_Int>:$sliding_window_size), [{
    Consecutive query heads may share a key head. A mask is added to the scaled
    logits, or if it is of `i1` says which keys to see; it takes the place of
    `is_causal`, which needs as many queries as keys. A query that sees no key
    gives zeros. A sink is one more scaled logit, with no value. A sliding window
    ends at the query if the attention is causal, and is otherwise centred on it.
  }]>;

def TTIR_AttentionDecodeOp
    : TTIR_OpWithOptionals<"scaled_dot_product_attention_decode",
    "Attention for one new token of each user",
    (ins TTIR_Tensor:$query, TTIR_Tensor:$key, TTIR_Tensor:$value),
    ["attention_mask", "cur_pos_tensor", "attention_sink"],
    (ins TTIR_BoolOr<"true">:$is_causal, OptionalAttr<TTIR_Number>:$scale), [{
    The query is (1, users, heads, depth) and the mask (users, 1, heads, keys).
    If causal, each user sees the keys up to and including its position. Here
    the scale applies to the mask and the sink too.
  }]>;

def TTIR_PagedAttentionDecodeOp
    : TTIR_OpWithOptionals<"paged_scaled_dot_product_attention_decode",
    "`scaled_dot_product_attention_decode`, on each user's pages of a cache",
    (ins TTIR_Tensor:$query, TTIR_Tensor:$key, TTIR_Tensor:$value,
         TTIR_Tensor:$page_table, TTIR_Tensor:$output),
    ["attention_mask", "cur_pos_tensor", "attention_sink"],
    (ins TTIR_BoolOr<"true">:$is_causal, OptionalAttr<TTIR_Number>:$scale,
         OptionalAttr<TTIR_Int>:$sliding_window_size), [{
    `output` is not read. A sliding window ends at the user's position.
  }]>;

def TTIR_LatentAttentionDecodeOp
    : TTIR_OpWithOptionals<"paged_flash_multi_latent_attention_decode",
    "Paged decoding, where the values may be the start of each key",
    (ins TTIR_Tensor:$query, TTIR_Tensor:$key),
    ["value", "page_table", "attention_mask", "cur_pos_tensor", "attention_sink"],
    (ins TTIR_Int:$head_dim_v, TTIR_BoolOr<"true">:$is_causal,
         OptionalAttr<TTIR_Number>:$scale), [{
    Without `value`, a value is the first `head_dim_v` elements of its key. The
    page table must be there.
  }]>;

def TTIR_ChunkedAttentionOp
    : TTIR_CheckedOp<"chunked_scaled_dot_product_attention",
    "Causal attention from a chunk of tokens to each user's pages of a cache",
    (ins TTIR_Tensor:$query, TTIR_Tensor:$key, TTIR_Tensor:$value,
         TTIR_Tensor:$page_table, TTIR_Tensor:$chunk_start_idx,
         TTIR_Tensor:$output, OptionalAttr<TTIR_Number>:$scale)> {
  let description = [{
    The first query is at the position `chunk_start_idx`. `output` is not read.
  }];
}

def TTIR_SparseMatmulOp : TTIR_CheckedOp<"sparse_matmul",
    "Products with each expert's matrix, or zeros where `sparsity` is 0",
    (ins TTIR_Tensor:$a, TTIR_Tensor:$b, TTIR_Tensor:$sparsity,
         TTIR_BoolOr<"false">:$is_input_a_sparse,
         TTIR_BoolOr<"true">:$is_input_b_sparse, OptionalAttr<TTIR_Int>:$nnz)> {
  let description = [{
    `b` is (1, experts, K, N), and `sparsity` has an element for each product. A
    sparse `a` is (A, experts, M, K), and gives (A, experts, M, N). Any other is
    (A, B, M, K), and gives (A, B, 1, experts, M, N). No work is skipped.
  }];
}
