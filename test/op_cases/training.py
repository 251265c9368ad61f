"""Ops for training, for sampling, and for newer kinds of attention."""

import math

import numpy as np

from harness.cases import Raw, tensor

from .network import attend, softmax


def threefry(key, counter):
    """Threefry-2x32 with 20 rounds, from Salmon et al., on Python's integers."""
    keys = [*key, key[0] ^ key[1] ^ 0x1BD11BDA]
    x, y = ((c + k) % 2**32 for c, k in zip(counter, key, strict=True))
    for injection in range(1, 6):
        for bits in (13, 15, 26, 6) if injection % 2 else (17, 29, 16, 24):
            x = (x + y) % 2**32
            y = (y << bits | y >> 32 - bits) % 2**32 ^ x
        x, y = (x + keys[injection % 3]) % 2**32, (y + keys[-2 + injection % 3] + injection) % 2**32
    return x, y


def uniform(seed, rows, columns):
    words = [threefry((seed, 0), at)[0] >> 8 for at in np.ndindex(rows, columns)]
    return np.reshape(words, (rows, columns)) / 2**24


def gradients(m):
    x, gradient = m.random(3, 37, low=-0.5, high=3), m.random(3, 37)
    erf = np.vectorize(math.erf)
    for form, gelu in {
        "none": lambda x: x * (1 + erf(x / math.sqrt(2))) / 2,
        "tanh": lambda x: x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2,
    }.items():

        def slope(x, f=gelu, h=1e-3):
            near, far, farthest = (f(x + k * h) - f(x - k * h) for k in (1, 2, 3))
            return (45 * near - 9 * far + farthest) / (60 * h)

        yield m.apply("gelu_bw", lambda g, x, s=slope: g * s(x), gradient, x, approximate=form)

    def adamw(param, grad, mean, square, *most):
        mean, square = mean * 0.75 + grad * 0.25, square * 0.875 + grad**2 * 0.125
        most = [np.maximum(each, square) for each in most]
        step = (mean / 0.5) / (np.sqrt([square, *most][-1] / 0.25) + 0.125)
        return param * (1 - 0.5 / 64) - step / 64, mean, square, *most

    settings = {"lr": 1 / 64, "beta1": 0.75, "beta2": 0.875, "beta1_pow": 0.5, "beta2_pow": 0.75}
    state = [m.positive(3, 35) for _ in range(5)]
    for count in 4, 5:
        yield m.apply("adamw", adamw, *state[:count], **settings, epsilon=0.125, weight_decay=0.5)

    def batch_norm(x, scale, offset, *_):
        mean, variance = x.mean((0, 2)), x.var((0, 2))
        normal = (x - mean[:, None]) / np.sqrt(variance[:, None] + 0.25)
        return normal * scale[:, None] + offset[:, None], mean, variance

    vectors = m.positive(6), m.random(6, low=8, high=9), m.random(6), m.positive(6)
    settings = {"epsilon": 0.25, "dimension": 1, "momentum": 0.1}
    yield m.apply("batch_norm_training", batch_norm, m.positive(4, 6, 5), *vectors, **settings)


def trained_attention(m):
    def forward(q, k, v, mask):
        logits = q @ k.repeat(2, 1).swapaxes(2, 3) / 2 + mask
        powers = np.exp(np.where(mask == -np.inf, -np.inf, logits))
        totals = np.log(powers.sum(3, keepdims=True))
        return attend(q, k, v, mask, max(q.shape[3], 1) ** -0.5), totals.repeat(32, 3)

    q, k, v = m.positive(1, 4, 5, 4), m.random(1, 2, 5, 4, low=0), m.positive(1, 2, 5, 3)
    causal = np.where(np.tri(5), 0, -np.inf)
    kind = {"mask_type": Raw("#ttcore.attention_mask_type<arbitrary>")}
    yield m.apply("sdpa_fw", lambda *x: forward(*x, causal)[0], q, k, v)
    mask = m.positive(1, 1, 5, 5)
    yield m.apply("sdpa_fw", forward, q, k, v, mask, **kind, return_intermediates=True)

    # Two keys of opposite signs keep the gradient's sums from cancelling.
    q = m.random(1, 4, 5, 4, low=0.125, high=0.5)
    k, v = (tensor(x.wide[:, :, :2] * [[1], [-1]], m.dtype) for x in (m.positive(1, 2, 2, 4), v))
    # It is found by complex steps, which are exact to the last digit, but need finite numbers.
    q, k, v, gradient = (
        tensor(np.nan_to_num(x.wide, nan=1, posinf=1, neginf=1), m.dtype)
        for x in (q, k, v, m.positive(1, 4, 5, 3))
    )
    wide = [q.wide, k.wide, v.wide]
    slopes = [np.zeros_like(x) for x in wide]
    for i, at in ((n, at) for n in range(3) for at in np.ndindex(wide[n].shape)):
        moved = [x.astype(complex) for x in wide]
        moved[i][at] += 1e-30j
        slopes[i][at] = (forward(*moved, 0)[0] * gradient.wide).sum().imag * 1e30
    kept = [tensor(x, "f64" if m.dtype == "f64" else "f32") for x in forward(*wide, 0)]
    operands = gradient, kept[0], q, k, v, kept[1]
    kind = {"mask_type": Raw("#ttcore.attention_mask_type<none>")}
    yield m.case("sdpa_bw", operands, tuple(slopes), **kind)


def paged_attention(m):
    def look_up(q, k, v, table, last):
        k, v = (np.concatenate(list(x[table.T]), 2).repeat(q.shape[1] // 2, 1) for x in (k, v))
        return attend(
            q, k, v, np.where(np.arange(6) <= last, 0, -np.inf), max(q.shape[3], 1) ** -0.5
        )

    keys, table = m.positive(5, 1, 3, 4), m.indices(2, 2, high=5)
    yield m.apply(
        "chunked_scaled_dot_product_attention",
        lambda q, k, v, table, start, _: look_up(q, k, v, table, start + np.arange(3)[:, None]),
        *(m.random(2, 4, 3, 4), keys, m.positive(5, 1, 3, 4), table),
        *(tensor([2], "i32"), m.random(2, 4, 3, 4)),
    )
    yield m.apply(
        "paged_flash_multi_latent_attention_decode",
        lambda q, k, table, last: look_up(
            q[0, :, :, None], k, k[..., :3], table, last[:, None, None, None]
        )[None, :, :, 0],
        *(m.random(1, 2, 4, 4), keys, table, tensor([4, 1], "i32")),
        head_dim_v=3,
        operandSegmentSizes=[1, 1, 0, 1, 0, 1, 0],
    )


def experts(m):
    weights = m.positive(1, 3, 5, 4)
    yield m.apply(
        "sparse_matmul",
        lambda a, b, used: np.where(used[..., None, None], np.einsum("abmk,xekn->abxemn", a, b), 0),
        *(m.positive(2, 2, 6, 5), weights, m.indices(2, 2, 1, 3, high=2, dtype=m.dtype)),
    )
    yield m.apply(
        "sparse_matmul",
        lambda a, b, used: np.where(used.reshape(2, 3, 1, 1), a @ b, 0),
        *(m.positive(2, 3, 6, 5), weights, m.indices(1, 1, 2, 3, high=2, dtype=m.dtype)),
        is_input_a_sparse=True,
        is_input_b_sparse=False,
    )


def random_numbers(m):
    drawn = uniform(7, 6, 40)
    values = tensor(drawn * 4 - 1, m.dtype)
    values = tensor(np.where(values.wide < 3, values.given, -1), m.dtype)
    yield m.case("rand", [], values, size=[6, 40], low=-1.0, high=3.0, seed=7)
    settings = {"prob": 0.25, "scale": 1.5, "seed": 7}
    yield m.apply(
        "dropout",
        lambda x: np.where(uniform(7, *x.shape) >= 0.25, x * 1.5, 0),
        m.random(3, 40),
        **settings,
    )

    def draw(logits, tokens, k, p, sharpness, chance):
        order = np.argsort(-logits, kind="stable")[: k or None]
        running = softmax(logits[order] * sharpness).cumsum()
        running = running[: np.searchsorted(running, p or 1) + 1]
        return tokens[order[np.searchsorted(running, chance * running[-1], "right")]]

    # A token can be ruled out, but a NaN or an infinite weight leaves nothing to draw from.
    logits, sharpness = m.random(24, 33).wide, m.positive(24).wide
    users = len(logits)
    operands = (
        tensor(np.where(logits < np.inf, logits, -np.inf), m.dtype),
        m.indices(24, 33, high=50000),
        m.indices(24, high=9, dtype="ui32"),
        tensor(np.resize([0, 0.5, 0.875, 1], users), m.dtype),
        tensor(np.where(np.isfinite(sharpness) & (sharpness > 0), sharpness, 1), m.dtype),
    )
    chosen = list(map(draw, *(x.wide for x in operands), uniform(3, users, 1).flat))
    yield m.case("sampling", operands, tensor(chosen, "i32"), seed=3)
