import numpy as np

from harness.cases import tensor
from harness.estimate import is_float


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def reductions(m):
    x, few = m.positive(3, 4, 37), m.positive(5, 3)
    for op, function in {"sum": np.sum, "max": np.max, "min": np.min, "mean": np.mean}.items():
        yield m.apply(op, lambda x, f=function: f(x, (0, 2)), x, dim_arg=[-1, 0], keep_dim=False)
        yield m.apply(op, lambda x, f=function: f(x, 1)[:, None], x, dim_arg=[1], keep_dim=True)
    yield m.apply("max", lambda x: [x.max()], x)
    yield m.apply("prod", lambda x: x.prod(1), few, dim_arg=[1])
    yield m.apply("cumsum", lambda x: x.cumsum(2), x, dim=-1)
    yield m.apply("cumprod", lambda x: x.cumprod(1), few, dim=1)
    flags = tensor([[0, 0], [0, 1], [1, 1]], m.dtype)
    yield m.case("reduce_and", [flags], tensor([0, 0, 1], "i1"), dim_arg=[1])
    yield m.case("reduce_or", [flags], [0, 1, 1], dim_arg=[1])


def rankings(m):
    x = m.indices(3, 4, 70, low=-9, high=9, dtype=m.dtype)
    yield m.case("argmax", [x], tensor(x.data.argmax(1), "i32"), dim_arg=[1])
    first = np.hstack(x.data.swapaxes(0, 1)).argmax(1)[:, None, None]
    yield m.case("argmax", [x], tensor(first, "i64"), dim_arg=[1, 2], keep_dim=True)

    def ranked(axis, sign, count=None):
        keys = x.data.astype(np.longdouble)
        order = np.lexsort([sign * keys, sign * np.isnan(keys)], axis)
        order = order.take(range(count or order.shape[axis]), axis)
        return np.take_along_axis(x.data, order, axis), tensor(order, "i32")

    yield m.case("sort", [x], ranked(2, 1), exact=True)
    yield m.case("sort", [x], ranked(1, -1), exact=True, dim=1, descending=True)
    yield m.case("topk", [x], ranked(2, -1, 5), exact=True, k=5)
    yield m.case("topk", [x], ranked(0, 1, 2), exact=True, k=2, dim=0, largest=False)


def products(m):
    for left, right in [
        ((2, 1, 7, 9), (3, 9, 19)),
        ((3, 33, 5), (5, 2)),
        ((3, 2, 5), (5, 4)),
        ((9,), (2, 9, 3)),
        ((4, 9), (9,)),
        ((9,), (9,)),
        ((1, 1), (1, 1)),
    ]:
        yield m.apply("matmul", np.matmul, m.positive(*left), m.positive(*right))
    a, b, bias = m.positive(9, 7), m.positive(17, 9), m.positive(17)
    both = {"transpose_a": True, "transpose_b": True}
    yield m.apply("matmul", lambda a, b: a.T @ b.T, a, b, **both)
    yield m.apply("linear", lambda a, b, c: a.T @ b.T + c, a, b, bias, **both)
    yield m.apply("linear", np.matmul, b, a)
    for formula, shapes, (batch_l, batch_r, sum_l, sum_r) in [
        ("kbmj,njbk->bmn", [(3, 2, 4, 5), (6, 5, 2, 3)], ([1], [2], [0, 3], [3, 1])),
        ("abk,kcd->abcd", [(2, 3, 4), (4, 5, 2)], ([], [], [2], [0])),
        ("a,b->ab", [(3,), (4,)], ([], [], [], [])),
    ]:
        yield m.apply(
            "dot_general",
            lambda a, b, f=formula: np.einsum(f, a, b),
            *(m.positive(*shape) for shape in shapes),
            batch_dims_lhs=batch_l,
            batch_dims_rhs=batch_r,
            contract_dims_lhs=sum_l,
            contract_dims_rhs=sum_r,
        )
    if is_float(m.dtype):
        # Each length passes the CPU's block size, and leaves a part of a tile.
        yield m.apply("matmul", np.matmul, m.positive(101, 260), m.positive(260, 275))


def norms(m):
    x, scale, shift = m.random(2, 6, 5, 8), m.positive(8), m.random(8, low=8, high=9)

    def standard(x, axes, epsilon):
        return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)

    def grouped(x, w, b):
        groups = x.reshape(*x.shape[:3], 4, x.shape[3] // 4)
        return standard(groups, (1, 2, 4), 0.25).reshape(x.shape) * w + b

    yield m.apply("softmax", lambda x: softmax(x, 1), x, dimension=-3)
    # The variance is close to the default epsilon, which therefore shows.
    faint = m.random(2, 6, 5, 8, low=-0.005, high=0.005)
    yield m.apply(
        "layer_norm",
        lambda x, w, b: standard(x, 3, 1e-5) * w + b,
        *(faint, scale, shift),
        normalized_shape=[8],
        operandSegmentSizes=[1, 1, 1],
    )
    yield m.apply(
        "rms_norm",
        lambda x, b: x / np.sqrt((x * x).mean((2, 3), keepdims=True) + 0.5) + b,
        *(x, shift),
        normalized_shape=[5, 8],
        epsilon=0.5,
        operandSegmentSizes=[1, 0, 1],
    )
    groups = {"num_groups": 4, "epsilon": 0.25, "operandSegmentSizes": [1, 0, 1, 1]}
    yield m.apply("group_norm", grouped, x, scale, shift, **groups)

    def batch_norm(x, w, b, mean, variance):
        return ((x.swapaxes(1, 3) - mean) / np.sqrt(variance + 0.25) * w + b).swapaxes(1, 3)

    vectors = m.positive(6), m.random(6, low=8, high=9), m.random(6), m.positive(6)
    for op in "batch_norm", "batch_norm_inference":
        yield m.apply(op, batch_norm, x, *vectors, epsilon=0.25, dimension=1)

    def route(x, w, b):
        logits = x @ w + b
        best = np.argsort(-logits, kind="stable")[:, :2]
        return tensor(best, "ui16"), softmax(np.take_along_axis(logits, best, 1))

    whole = (m.indices(*shape, low=-2, high=3) for shape in [(3, 4), (4, 6), (6,)])
    exact = (tensor(x.data / 2, m.dtype) for x in whole)
    yield m.apply("topk_router_gpt", route, *exact, k=2, num_experts=6)


def attend(q, k, v, bias, scale=0.5, sink=None):
    k, v = k.repeat(2, 1), v.repeat(2, 1)
    logits = np.einsum("bhtd,bhsd->bhts", q, k) * scale + bias
    powers = np.exp(np.where(bias == -np.inf, -np.inf, logits))
    total = powers.sum(3, keepdims=True) + (0 if sink is None else np.exp(sink))
    return (powers / np.where(total == 0, 1, total)) @ v


def attention(m):
    op = "scaled_dot_product_attention"
    qkv = m.random(2, 4, 7, 4), m.random(2, 2, 7, 4), m.positive(2, 2, 7, 3)
    age = np.subtract.outer(range(7), range(7))
    for visible, attributes in [
        (age >= 0, {}),
        ((age >= 0) & (age < 3), {"sliding_window_size": 3}),
        (abs(age) <= 2, {"sliding_window_size": 5, "is_causal": False}),
    ]:
        hidden = np.where(visible, 0, -np.inf)
        sizes = {"operandSegmentSizes": [1, 1, 1, 0, 0]}
        yield m.apply(op, lambda *x, h=hidden: attend(*x, h), *qkv, **attributes, **sizes)
    yield m.apply(
        op,
        lambda q, k, v, mask, sink: attend(q, k, v, mask, 0.25, sink),
        *(*qkv, m.random(2, 1, 7, 7), m.random(1, 4, 1, 1)),
        scale=0.25,
        operandSegmentSizes=[1] * 5,
    )

    def decode(q, k, v, mask, positions, sink):
        seen = np.arange(7) <= positions[:, None, None, None]
        # Here the scale applies to the mask and the sink too.
        bias, sink = np.where(seen, mask[:, 0, :, None] / 2, -np.inf), sink[:, 0, None, None] / 2
        return attend(q[0, :, :, None], k, v, bias, sink=sink)[None, :, :, 0]

    rest = m.random(2, 1, 4, 7), tensor([5, 1], "i32"), m.random(4, 32)
    yield m.apply(
        f"{op}_decode", decode, m.random(1, 2, 4, 4), *qkv[1:], *rest, operandSegmentSizes=[1] * 6
    )

    def paged(q, k, v, table, _, positions):
        k, v = (np.concatenate(list(x[table.T]), 2) for x in (k, v))
        age = positions[:, None, None, None] - np.arange(6)
        hidden = np.where((age >= 0) & (age < 3), 0, -np.inf)
        return attend(q[0, :, :, None], k, v, hidden)[None, :, :, 0]

    yield m.apply(
        f"paged_{op}_decode",
        paged,
        *(m.random(1, 6, 4, 4), m.random(5, 2, 3, 4), m.positive(5, 2, 3, 4)),
        *(m.indices(6, 2, high=5), m.random(1, 6, 4, 4), m.indices(6, high=6)),
        sliding_window_size=3,
        operandSegmentSizes=[1, 1, 1, 1, 1, 0, 1, 0],
    )
