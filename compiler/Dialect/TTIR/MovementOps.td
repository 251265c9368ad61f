// Ops that make tensors, or rearrange them in a way known at compile time.

include "compiler/Dialect/TTIR/TTIRBase.td"

class TTIR_FilledOp<string mnemonic, string text, dag attributes = (ins)>
    : TTIR_Op<mnemonic, text,
              !con((ins OptionalAttr<TTIR_Ints>:$shape), attributes),
              [TTIR_Trait<"Filled">]>;

def TTIR_EmptyOp : TTIR_FilledOp<"empty", "A tensor that reads as zeros">;
def TTIR_ZerosOp : TTIR_FilledOp<"zeros", "A tensor of zeros">;
def TTIR_OnesOp : TTIR_FilledOp<"ones", "A tensor of ones">;
def TTIR_FullOp : TTIR_FilledOp<"full", "A tensor of one value",
                                (ins TTIR_Number:$fill_value)>;

def TTIR_ArangeOp : TTIR_CheckedOp<"arange",
    "Counts from `start` to before `end` along one axis",
    (ins TTIR_Int:$start, TTIR_Int:$end, TTIR_Int:$step,
         TTIR_Int:$arange_dimension)>;

def TTIR_GetDimensionSizeOp : TTIR_CheckedOp<"get_dimension_size",
    "The length of an axis", (ins TTIR_Tensor:$input, TTIR_Int:$dimension)>;

class TTIR_ViewOp<string mnemonic, string text, dag attributes = (ins)>
    : TTIR_Op<mnemonic, text, !con((ins TTIR_Tensor:$input), attributes),
              [TTIR_Trait<"ViewLike">]>;

def TTIR_ReshapeOp : TTIR_ViewOp<"reshape",
    "The same elements in row-major order; one length may be -1",
    (ins TTIR_Ints:$shape)>;
def TTIR_SqueezeOp : TTIR_ViewOp<"squeeze", "Removes an axis of length 1",
    (ins TTIR_Int:$dim)>;
def TTIR_UnsqueezeOp : TTIR_ViewOp<"unsqueeze", "Inserts an axis of length 1",
    (ins TTIR_Int:$dim)>;
def TTIR_TransposeOp : TTIR_ViewOp<"transpose", "Swaps two axes",
    (ins TTIR_Int:$dim0, TTIR_Int:$dim1)>;
def TTIR_PermuteOp : TTIR_ViewOp<"permute",
    "Axis `i` of the result is axis `permutation[i]` of the input",
    (ins TTIR_Ints:$permutation)>;
def TTIR_ReverseOp : TTIR_ViewOp<"reverse", "Reads axes backwards",
    (ins TTIR_Ints:$dimensions)>;
def TTIR_BroadcastOp : TTIR_ViewOp<"broadcast",
    "Repeats axes of length 1, by a count for each axis of the result",
    (ins TTIR_Ints:$broadcast_dimensions)>;
def TTIR_RepeatOp : TTIR_ViewOp<"repeat",
    "Tiles the whole tensor, by a count for each axis",
    (ins TTIR_Ints:$repeat_dimensions)>;
def TTIR_RepeatInterleaveOp : TTIR_ViewOp<"repeat_interleave",
    "Repeats each element along an axis",
    (ins TTIR_Int:$repeats, TTIR_Int:$dim)>;
def TTIR_SliceStaticOp : TTIR_ViewOp<"slice_static",
    "A Python slice of every axis",
    (ins TTIR_Ints:$begins, TTIR_Ints:$ends, TTIR_Ints:$step)>;
def TTIR_IndexOp : TTIR_ViewOp<"index", "A Python slice of one axis",
    (ins TTIR_Int:$dim, TTIR_Int:$begin, TTIR_Int:$end, TTIR_Int:$step)>;
def TTIR_IndexSelectOp : TTIR_ViewOp<"index_select",
    "Runs of `length` from `begin`, one every `stride` (just one if that is 0)",
    (ins TTIR_Int:$dim, TTIR_Int:$begin, TTIR_Int:$length,
         TTIR_IntOr<"0">:$stride)>;
def TTIR_RearrangeOp : TTIR_ViewOp<"rearrange",
    "Permutes and merges axes by an einops pattern, as in `a b c -> b (a c)`",
    (ins StrAttr:$pattern)>;
def TTIR_ConcatenateHeadsOp : TTIR_ViewOp<"concatenate_heads",
    "From (batch, heads, tokens, depth) to (batch, tokens, heads * depth)">;

def TTIR_ConcatOp : TTIR_CheckedOp<"concat", "Joins tensors along an axis",
    (ins Variadic<TTIR_Tensor>:$inputs, TTIR_Int:$dim)>;

def TTIR_PadOp : TTIR_CheckedOp<"pad", "Surrounds a tensor with a value",
    (ins TTIR_Tensor:$input, TTIR_Ints:$padding, TTIR_Number:$value)> {
  let description = [{
    `padding` has the widths before and after each axis in turn. A negative
    width crops.
  }];
}

def TTIR_SplitHeadsOp : TTIR_CheckedOp<"split_query_key_value_and_split_heads",
    "Cuts a fused projection into query, key and value heads",
    (ins TTIR_Tensor:$input, Optional<TTIR_Tensor>:$kv_input,
         TTIR_Int:$num_heads, OptionalAttr<TTIR_Int>:$num_kv_heads,
         TTIR_BoolOr<"false">:$transpose_key)> {
  let results = (outs TTIR_Tensor:$query, TTIR_Tensor:$key, TTIR_Tensor:$value);
}
