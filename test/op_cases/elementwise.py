import math

import numpy as np

from harness.cases import tensor
from harness.estimate import STORAGE, convert, is_float

erfc = np.vectorize(math.erfc, [float])


def _gelu_tanh(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


# By the range of their inputs.
FUNCTIONS = {
    (-3, 3): {
        "asinh": np.arcsinh,
        "atan": np.arctan,
        "cbrt": np.cbrt,
        "cos": np.cos,
        "erf": np.vectorize(math.erf, [float]),
        "erfc": erfc,
        "exp": np.exp,
        "exp2": np.exp2,
        "expm1": np.expm1,
        "frac": lambda x: x - np.trunc(x),
        "gelu": lambda x: x * erfc(-x / math.sqrt(2)) / 2,
        "mish": lambda x: x * np.tanh(np.log1p(np.exp(x))),
        "selu": lambda x: 1.0507009873554805 * np.where(x > 0, x, 1.6732632423543772 * np.expm1(x)),
        "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
        "silu": lambda x: x / (1 + np.exp(-x)),
        "sin": np.sin,
        "softsign": lambda x: x / (1 + abs(x)),
        "tanh": np.tanh,
    },
    (-5, 5): {"hardsigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1)},
    (-1, 1): {"acos": np.arccos, "asin": np.arcsin, "tan": np.tan},
    (-1e-3, 1e-3): {"expm1": np.expm1, "log1p": np.log1p, "tanh": np.tanh},
    (0.1, 9): {
        "log": np.log,
        "log1p": np.log1p,
        "reciprocal": np.reciprocal,
        "rsqrt": lambda x: 1 / np.sqrt(x),
        "sqrt": np.sqrt,
    },
}
ROUNDINGS = ("ceil", "floor", "round", "trunc")
EXACT_UNARY = {
    "abs": abs,
    "ceil": np.ceil,
    "floor": np.floor,
    "neg": np.negative,
    "round": np.rint,
    "relu": lambda x: x.clip(0),
    "relu6": lambda x: x.clip(0, 6),
    "sign": np.sign,
    "trunc": np.trunc,
}
ARITHMETIC = {
    "add": np.add,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "multiply": np.multiply,
    "subtract": np.subtract,
}
PREDICATES = {
    "eq": np.equal,
    "ge": np.greater_equal,
    "gt": np.greater,
    "le": np.less_equal,
    "logical_and": np.logical_and,
    "logical_or": np.logical_or,
    "logical_xor": np.logical_xor,
    "lt": np.less,
    "ne": np.not_equal,
}
BITWISE = {
    "bitwise_and": np.bitwise_and,
    "bitwise_or": np.bitwise_or,
    "bitwise_xor": np.bitwise_xor,
}


def functions(m):
    for (low, high), table in FUNCTIONS.items():
        for op, function in table.items():
            yield m.apply(op, function, m.random(3, 37, low=low, high=high))
    x, y, base = m.random(3, 37), m.random(3, 37), m.positive(3, 37)
    yield m.apply("gelu", _gelu_tanh, x, approximate="tanh")
    yield m.apply("leaky_relu", lambda x: np.maximum(x, x / 8), x, parameter=0.125)
    yield m.apply(
        "selu", lambda x: 2 * np.where(x > 0, x, np.expm1(x) / 2), x, scale=2.0, alpha=0.5
    )
    yield m.apply("atan2", np.arctan2, x, y)
    yield m.apply("div", np.divide, x, y)
    yield m.apply("pow", np.power, base, y)
    yield m.apply("power", np.power, x, tensor(3, m.dtype))
    yield m.apply("remainder", np.mod, x, tensor([[0.75], [-0.75], [4]], m.dtype))
    edges = tensor([0.0, -0.0, -1, 2, np.inf, -np.inf], m.dtype)
    yield m.case("isfinite", [edges], tensor([1, 1, 1, 1, 0, 0], "i1"))
    yield m.case("signbit", [edges], tensor([0, 1, 1, 0, 0, 1], "i1"))


def arithmetic(m):
    x, y, z = m.random(2, 3, 37), m.random(3, 1), m.random(37)
    for op, function in EXACT_UNARY.items():
        if is_float(m.dtype):
            yield m.move(op, function, m.random(70, low=-9, high=9))
        else:
            # NumPy would round an integer by way of a float.
            yield m.move(op, np.copy if op in ROUNDINGS else function, x)
    for op, function in ARITHMETIC.items():
        yield m.apply(op, function, x, y)
    yield m.apply("square", np.square, x)
    yield m.move("clamp_scalar", lambda x: x.clip(1, 30), x, min=1.0, max=30.0)
    yield m.move("clamp", lambda x: x.clip(0, 1), x, min=0, max=1)
    yield m.move("clamp_tensor", lambda x, y, z: np.minimum(np.maximum(x, y), z), x, y, z)


def logic(m):
    x, y = (m.indices(*shape, low=-1, high=2, dtype=m.dtype) for shape in [(3, 37), (37,)])
    for op, function in PREDICATES.items():
        yield m.case(op, [x, y], tensor(function(x.wide, y.wide), "i1"))
    yield m.move("lt", np.less, x, y)
    yield m.move("logical_not", np.logical_not, x)
    yield m.move("where", np.where, x, m.random(3, 1), m.random(37))
    if not is_float(m.dtype):
        x, y = m.random(3, 37), m.random(3, 37)
        yield m.move("bitwise_not", np.invert, x)
        for op, function in BITWISE.items():
            yield m.move(op, function, x, y)


def integers(m):
    """Every pair of some awkward values, against Python's own integers."""
    info = np.iinfo(STORAGE[m.dtype])
    values = [v for v in (info.min, -7, -1, 0, 1, 2, 5, 33, info.max) if v >= info.min]
    x, y = (tensor(np.array(values, info.dtype).reshape(s), m.dtype) for s in [(-1, 1), (-1,)])
    modulus = 2**info.bits

    def shift(b):
        return b if 0 <= b < info.bits else info.bits

    def power(a, b):
        return pow(a, abs(b), modulus) if b >= 0 or abs(a) == 1 else 0

    for op, function in {
        "add": lambda a, b: a + b,
        "div": lambda a, b: b and abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
        "logical_left_shift": lambda a, b: a << shift(b),
        "logical_right_shift": lambda a, b: a % modulus >> shift(b),
        "maximum": max,
        "multiply": lambda a, b: a * b,
        "pow": power,
        "remainder": lambda a, b: b and a % b,
        "right_shift": lambda a, b: a >> shift(b),
    }.items():
        table = [[function(a, b) % modulus for b in values] for a in values]
        yield m.case(op, [x, y], np.array(table, np.uint64).astype(info.dtype))


def casts(m):
    if is_float(m.dtype):
        ties = [1 + 2.0**-8, 1 + 3 * 2.0**-8, 1 + 2.0**-11, 0.5, -0.5, -1.75]
        x = tensor(
            [0, *ties, 127.5, 255.5, 300, -200, 4e4, 7e4, 2.0**31, -3e9, 2e19, -np.inf], m.dtype
        )
    else:
        x = tensor([0, 1, -1, 127, 128, 257, 259, -32769, 2**24 + 1, 2**31 - 1], m.dtype)
    for dtype in STORAGE:
        yield m.case("typecast", [x], tensor(x.data, dtype), exact=True)
    yield m.move("to_layout", np.copy, x)


def bitcasts(m):
    x = m.random(3, 37)
    bits = int(m.dtype.lstrip("bfui"))
    data = x.data.astype(np.float16) if m.dtype == "f16" else x.data
    words = data.view(f"u{data.itemsize}") >> (16 if m.dtype == "bf16" else 0)
    for other in f"i{bits}", f"ui{bits}":
        if other != m.dtype:
            same = tensor(words, other)
            yield m.case("bitcast_convert", [x], same)
            yield m.case("bitcast_convert", [same], x, exact=True)


def mixed_types(m):
    x, whole, flags = (
        m.random(3, 37),
        m.indices(37, low=-9, high=9),
        m.indices(37, high=2, dtype="i1"),
    )
    half = tensor(m.rng.uniform(-2, 2, 37), "bf16")
    yield m.apply("add", np.add, x, half)
    yield m.apply("multiply", np.multiply, x, whole)
    yield m.apply("multiply", np.multiply, flags, x)
    yield m.apply("exp", np.exp, whole)
    yield m.apply("sum", np.sum, flags)
    yield m.apply("mean", np.mean, tensor([1, 2, 4, 4], "i32"))
    yield m.case("gt", [whole, tensor([3], "ui32")], tensor(whole.data > 3, "i1"))
    yield m.case("add", [flags, tensor([0], "i1")], flags)


def not_a_number(m):
    x = tensor([1, np.nan, -3, np.nan, 7], m.dtype)
    yield m.move("maximum", np.maximum, x, tensor(2, m.dtype))
    yield m.move("relu", lambda x: np.maximum(x, 0), x)
    yield m.move("min", np.min, x)
    yield m.case("ne", [x, x], tensor([0, 1, 0, 1, 0], "i1"))
    yield m.case("typecast", [x], tensor([1, 0, -3, 0, 7], "i32"))
    yield m.case("argmax", [x], tensor(1, "i32"))
    ranked = convert([np.nan, np.nan, 7, 1, -3], m.dtype), tensor([1, 3, 4, 0, 2], "i32")
    yield m.case("sort", [x], ranked, exact=True, descending=True)
