// Ops whose elements go where other elements say.

include "compiler/Dialect/TTIR/TTIRBase.td"

def TTIR_EmbeddingOp : TTIR_CheckedOp<"embedding",
    "The rows of a table; indices are clamped to it",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$weight)>;

def TTIR_EmbeddingBackwardOp : TTIR_CheckedOp<"embedding_backward",
    "Sums each row of a gradient into the table row that its index names",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$weight, TTIR_Tensor:$in_gradient)>;

def TTIR_GatherOp : TTIR_CheckedOp<"gather",
    "As `torch.gather`; indices are clamped to the axis",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$index, TTIR_Int:$dim)>;

def TTIR_WindowGatherOp : TTIR_CheckedOp<"window_gather",
    "As `stablehlo.gather`, which older files call `ttir.gather`",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$start_indices,
         TTIR_Ints:$offset_dims, TTIR_Ints:$collapsed_slice_dims,
         TTIR_Ints:$operand_batching_dims,
         TTIR_Ints:$start_indices_batching_dims, TTIR_Ints:$start_index_map,
         TTIR_Int:$index_vector_dim, TTIR_Ints:$slice_sizes,
         TTIR_BoolOr<"false">:$indices_are_sorted)>;

def TTIR_Combiner : DefaultValuedOptionalAttr<
    TTIR_OneOf<["invalid", "sum", "prod", "max", "min"]>, "\"invalid\"">;

def TTIR_ScatterOp : TTIR_CheckedOp<"scatter", "As `torch.scatter_reduce`",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$index, TTIR_Tensor:$source,
         TTIR_Int:$dim, TTIR_Combiner:$scatter_reduce_type)> {
  let description = [{
    Updates apply in row-major order, and those out of range are dropped. The
    reduce type `invalid` replaces the old value.
  }];
}

def TTIR_WindowScatterOp : TTIR_CheckedOp<"window_scatter",
    "As `stablehlo.scatter`, which older files call `ttir.scatter`",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$scatter_indices, TTIR_Tensor:$update,
         TTIR_Ints:$update_window_dims, TTIR_Ints:$inserted_window_dims,
         TTIR_Ints:$input_batching_dims,
         TTIR_Ints:$scatter_indices_batching_dims,
         TTIR_Ints:$scatter_dims_to_operand_dims, TTIR_Int:$index_vector_dim,
         TTIR_BoolOr<"false">:$indices_are_sorted,
         TTIR_BoolOr<"false">:$unique_indices,
         TTIR_Combiner:$scatter_reduce_type)>;

def TTIR_SliceDynamicOp : TTIR_CheckedOp<"slice_dynamic",
    "A slice that starts where a tensor says",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$begins, TTIR_Tensor:$ends,
         OptionalAttr<TTIR_Ints>:$step)> {
  let description = [{
    The result's type gives the lengths. A start is clamped so that they fit.
  }];
}

class TTIR_CacheOp<string mnemonic, string text, dag inputs>
    : TTIR_CheckedOp<mnemonic, text, inputs, [TTIR_Trait<"CacheUpdate">]>;

def TTIR_FillCacheOp : TTIR_CacheOp<"fill_cache",
    "Writes (users, heads, tokens, depth) at the start of a cache",
    (ins TTIR_Tensor:$cache, TTIR_Tensor:$input, TTIR_Int:$batch_offset)>;

def TTIR_UpdateCacheOp : TTIR_CacheOp<"update_cache",
    "Writes one token for each user into a cache",
    (ins TTIR_Tensor:$cache, TTIR_Tensor:$input, TTIR_Tensor:$update_index,
         TTIR_Int:$batch_offset)> {
  let description = [{
    The tokens are (1, heads, users, depth) or (users, heads, 1, depth). There
    is one position for all users, or one each. A negative position skips its
    user, and one past the end is the last.
  }];
}

def TTIR_PagedFillCacheOp : TTIR_CacheOp<"paged_fill_cache",
    "Writes (users, heads, tokens, depth) into each user's first pages",
    (ins TTIR_Tensor:$cache, TTIR_Tensor:$input, TTIR_Tensor:$page_table,
         Optional<TTIR_Tensor>:$batch_idx_tensor)> {
  let description = [{
    The cache is (pages, heads, tokens, depth). A row of `page_table` lists one
    user's pages, and `batch_idx_tensor` says which row each user has. A page
    number that is out of range is not written.
  }];
}

def TTIR_PagedUpdateCacheOp : TTIR_CacheOp<"paged_update_cache",
    "Writes (1, users, heads, depth) at each user's position in its pages",
    (ins TTIR_Tensor:$cache, TTIR_Tensor:$input, TTIR_Tensor:$update_index,
         Optional<TTIR_Tensor>:$page_table,
         TTIR_BoolOr<"false">:$share_cache)> {
  let description = [{
    A negative position skips its user, and heads past the cache's are padding.
    Without a table each user has one page, or all have the first if
    `share_cache` is set.
  }];
}

def TTIR_ArgMaxOp : TTIR_ReductionOp<"argmax",
    "The first maximum, as a row-major index over the reduced axes">;

class TTIR_ScanOp<string mnemonic, string text>
    : TTIR_CheckedOp<mnemonic, text, (ins TTIR_Tensor:$input, TTIR_Int:$dim)>;

def TTIR_CumSumOp : TTIR_ScanOp<"cumsum", "Running sum along an axis">;
def TTIR_CumProdOp : TTIR_ScanOp<"cumprod", "Running product along an axis">;

let results = (outs TTIR_Tensor:$values, TTIR_Tensor:$indices) in {
def TTIR_SortOp : TTIR_CheckedOp<"sort",
    "Sorts along an axis; ties keep their order, and NaN is the greatest",
    (ins TTIR_Tensor:$input, TTIR_IntOr<"-1">:$dim,
         TTIR_BoolOr<"false">:$descending, TTIR_BoolOr<"false">:$stable)>;

def TTIR_TopKOp : TTIR_CheckedOp<"topk", "The first `k` elements of a sort",
    (ins TTIR_Tensor:$input, TTIR_Int:$k, TTIR_IntOr<"-1">:$dim,
         TTIR_BoolOr<"true">:$largest, TTIR_BoolOr<"false">:$sorted)>;
}

def TTIR_TopKRouterGptOp : TTIR_CheckedOp<"topk_router_gpt",
    "The `k` best experts of a linear layer, and the softmax of their logits",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$weight, TTIR_Tensor:$bias,
         TTIR_Int:$k, OptionalAttr<TTIR_Int>:$num_experts)> {
  let results = (outs TTIR_Tensor:$experts, TTIR_Tensor:$shares);
}
