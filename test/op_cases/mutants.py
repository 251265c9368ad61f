"""For each op, a plausible wrong version: a function from its first case to another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.cases import Case, Raw
from harness.syntax import tensor_type


@dataclass
class Edited(Case):
    """A case whose text is changed, by a function of that text and of the case's name."""

    edit: Callable[[str, str], str] = None

    def render(self, name, with_destinations):
        return self.edit(super().render(name, with_destinations), name)


def becomes(op, **attributes):
    return lambda case: replace(case, op=op, attributes={**case.attributes, **attributes})


def having(**attributes):
    return lambda case: becomes(case.op, **attributes)(case)


def on_the_matrix_unit(case):
    """An f32 product that keeps 10 bits."""
    return Edited(
        **vars(case), edit=lambda text, _: text.replace("}> ", "}> {tt.fast_math = true}")
    )


def _reads(index, steps):
    """The op reads `%y` for its operand `%x`, after the lines that `steps` gives for it."""

    def mutate(case):
        def edit(text, name):
            operand = f"%{name}_{index}"
            lines = "\n".join(steps(case.operands[index])).replace("%", f"{operand}.")
            lines = lines.replace(f"{operand}.x", operand)
            return f"{lines}\n{text.replace(operand, f'{operand}.y')}"

        return Edited(**vars(case), edit=edit)

    return mutate


def through(op, index=0):
    return _reads(index, lambda x: [f"%y = ttir.{op} %x : {x.type}"])


def plus(number, index=0, op="add"):
    def steps(x):
        yield f"%c = ttir.full {{shape = {list(x.data.shape)}, fill_value = {number}}} : {x.type}"
        yield f"%y = ttir.{op} %x, %c : {x.type}"

    return _reads(index, steps)


def in_bf16(index=0):
    def steps(x):
        narrow = tensor_type(x.data.shape, "bf16")
        yield f"%n = ttir.typecast %x : ({x.type}) -> {narrow}"
        yield f"%y = ttir.typecast %n : ({narrow}) -> {x.type}"

    return _reads(index, steps)


def off_by_one(index=0, axis=-1):
    """Each position along an axis reads the next, and the last reads the first."""

    def steps(x):
        parts = []
        for name, begin, end in ("rest", 1, x.data.shape[axis]), ("first", 0, 1):
            parts.append(tensor_type(x.data.take(range(begin, end), axis).shape, x.dtype))
            bounds = f"dim = {axis}, begin = {begin}, end = {end}, step = 1"
            yield f"%{name} = ttir.index %x {{{bounds}}} : ({x.type}) -> {parts[-1]}"
        yield f"%y = ttir.concat %rest, %first {{dim = {axis}}} : ({', '.join(parts)}) -> {x.type}"

    return _reads(index, steps)


# Each of these does the work of a neighbour in a table.
CONFUSED = """
    abs:relu acos:asin asin:atan asinh:atan atan:tanh bitwise_and:logical_and bitwise_not:neg
    bitwise_or:bitwise_xor bitwise_xor:bitwise_or cbrt:sqrt ceil:trunc cumprod:cumsum eq:ge erf:tanh
    erfc:erf exp2:exp expm1:exp floor:trunc ge:gt gt:ge hardsigmoid:sigmoid isfinite:logical_not
    le:lt log1p:log logical_and:logical_or logical_not:isfinite logical_or:logical_xor
    logical_right_shift:right_shift logical_xor:ne lt:le max:min maximum:minimum min:max
    minimum:maximum mish:silu ne:logical_xor neg:abs ones:zeros reduce_and:reduce_or
    reduce_or:reduce_and relu6:relu relu:relu6 right_shift:logical_right_shift round:trunc
    sign:trunc silu:mish softsign:tanh tanh:erf trunc:floor zeros:ones
"""
# These lose the low bits of an f32.
COARSE = """
    add atan2 cos cumsum div exp global_avg_pool2d log mean multiply pow prod reciprocal rsqrt
    sigmoid sin softmax sqrt square subtract sum tan to_layout
"""
PRODUCTS = "conv1d conv2d conv3d conv_transpose2d convolution dot_general linear matmul"
SHIFTED = """
    argmax broadcast concat concatenate_heads index permute rearrange repeat repeat_interleave
    reshape reverse slice_static split_query_key_value_and_split_heads squeeze transpose unsqueeze
    upsample2d where
"""

MUTANTS = {
    **{op: becomes(other) for op, other in (pair.split(":") for pair in CONFUSED.split())},
    **dict.fromkeys(COARSE.split(), in_bf16()),
    **dict.fromkeys(PRODUCTS.split(), on_the_matrix_unit),
    **dict.fromkeys(SHIFTED.split(), off_by_one()),
    # No epsilon
    "batch_norm_inference": having(epsilon=0.0),
    "adamw": having(epsilon=0.0),
    "batch_norm_training": having(epsilon=0.0),
    "group_norm": having(epsilon=0.0),
    "layer_norm": having(epsilon=0.0),
    "rms_norm": having(epsilon=0.0),
    # The other rounding, or the other definition
    "avg_pool2d": having(count_include_pad=False),
    "bitcast_convert": becomes("typecast"),
    "frac": through("abs"),
    "gelu": having(approximate="tanh"),
    "gelu_bw": having(approximate="tanh"),
    "remainder": through("abs", 1),
    "signbit": plus(0.0),
    "typecast": plus(1.000001, op="multiply"),  # Ties go away from zero.
    # A constant that is a little off
    "arange": having(start=8, end=0),
    "clamp_scalar": having(min=0.0),
    "constant": having(value=Raw("dense<[[1, 0, 4]]> : tensor<1x3xi32>")),
    "dropout": having(prob=0.3),
    "empty": becomes("ones", shape=[2, 3]),
    "full": having(fill_value=6),
    "leaky_relu": having(parameter=0.1),
    "pad": having(value=0.0),
    "rand": having(seed=8),
    "sampling": having(seed=4),
    "selu": having(alpha=1.67),
    # An index off by one
    "chunked_scaled_dot_product_attention": plus(1, 4),
    "clamp_tensor": off_by_one(2),
    "embedding": plus(1),
    "embedding_backward": plus(1),
    "fill_cache": having(batch_offset=2),
    "gather": plus(1, 1),
    "get_dimension_size": having(dimension=0),
    "index_select": off_by_one(),
    "logical_left_shift": plus(1, 1),
    "max_pool2d": having(padding=[0, 0, 2, 0]),
    "max_pool2d_with_indices": having(padding=[0, 0, 2, 0]),
    "paged_fill_cache": plus(1, 3),
    "paged_flash_multi_latent_attention_decode": plus(1, 3),
    "paged_scaled_dot_product_attention_decode": having(sliding_window_size=4),
    "paged_update_cache": plus(1, 2),
    "pooling": having(padding=[0, 0, 0, 2, 0, 0, 0, 0]),
    "scaled_dot_product_attention": having(sliding_window_size=6),
    "scaled_dot_product_attention_decode": plus(1, 4),
    "scatter": plus(1, 1),
    "sdpa_bw": off_by_one(0, 2),
    "sdpa_fw": off_by_one(1, 2),
    "slice_dynamic": plus(-1, 1),
    "sort": off_by_one(),
    "sparse_matmul": off_by_one(2),
    "topk": off_by_one(),
    "topk_router_gpt": off_by_one(2),
    "update_cache": through("relu", 2),
    "window_gather": plus(1, 1),
    "window_scatter": plus(1, 1),
}
