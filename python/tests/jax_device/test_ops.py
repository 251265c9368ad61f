"""JAX's primitives against its CPU: through the plugin, and as the text that JAX prints."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.special
import tilewright
from jax import lax

RNG = np.random.default_rng(0)
SPECIAL = np.float32(
    [0.0, -0.0, 0.5, -0.5, 1, -1, 1.5, -2.5, 7, -7.25, 1e30, np.inf, -np.inf, np.nan]
)
EDGES = np.int32([0, 1, -1, 2, -3, 7, 31, 32, 33, -32, 1000003, 2**31 - 1, -(2**31)])


def floats(*shape, low=-2, high=2):
    return RNG.uniform(low, high, shape).astype(np.float32)


def integers(*shape, low=-9, high=9):
    return RNG.integers(low, high, shape, np.int32)


def pairs(values):
    return np.broadcast_arrays(values[:, None], values)


def integer_ops(x, y):
    shifts = lax.shift_left, lax.shift_right_arithmetic, lax.shift_right_logical
    return [f(x, y) for f in (lax.div, lax.rem, *shifts)], lax.population_count(x), lax.clz(x)


def exact_float_ops(x, y):
    rounded = [lax.round(x, method) for method in lax.RoundingMethod]
    signed = lax.rem(x, y), *rounded, lax.sign(x)
    signs = [jnp.signbit(z) & ~jnp.isnan(z) for z in signed]
    return signed, signs, lax.nextafter(x + 3, y), lax.clamp(-x, y, x), x.astype(jnp.int32)


def bitcasts(x):
    halves = [
        lax.bitcast_convert_type(x.astype(t), jnp.uint16) for t in (jnp.bfloat16, jnp.float16)
    ]
    back = lax.bitcast_convert_type(halves[0], jnp.bfloat16), halves[1].view(jnp.float16)
    octets = lax.bitcast_convert_type(x, jnp.uint8)
    narrowed = [lax.reduce_precision(x, *bits) for bits in [(5, 10), (8, 7), (3, 0)]]
    return halves, back, octets, lax.bitcast_convert_type(octets, jnp.int32), narrowed


def slices(x, i):
    padded = lax.pad(x, x[0, 0, 0], [(1, -1, 0), (-2, 3, 1), (0, 0, 2)])
    cut = [lax.dynamic_slice(x, (j, 1, j - 3), (2, 3, 4)) for j in i]
    put = [lax.dynamic_update_slice(x, -x[:2, :1, :3], (j, j - 1, j + 1)) for j in i]
    return padded, cut, put, x[::-1, 1:6:2].T, jnp.concatenate([x, x[:, :0], -x], 1)


def gathers(x, i):
    modes = [x.at[i, :, i[::-1]].get(mode=mode, fill_value=9) for mode in ("clip", "fill")]
    return modes, x[:, i % 7], jax.vmap(lambda row, j: row[j])(x, i[:5] % 7)


def scatters(x, i):
    at, u = x.at[i], jnp.ones((len(i), *x.shape[1:]), x.dtype) * i[:, None, None]
    combined = at.add(u), at.subtract(u), at.multiply(u), at.min(u), at.max(u), at.set(u)
    batched = jax.vmap(lambda row, j: row.at[j].add(1))(x, i[:5])
    numbers = lax.ScatterDimensionNumbers((1,), (), (0,))
    windows = lax.scatter_add(x[0, 0], i[:, None], u[:, 0, :3], numbers, mode="drop")
    return combined, batched, windows, x.at[:, i, 1].add(2), at.apply(lambda old: old * 3 + 1)


def rankings(x):
    ranked = jnp.sort(x, 0), jnp.argsort(x, descending=True), jnp.lexsort([x, x > 0])
    extremes = x.argmax(0), x.argmin(1), x.argmax(), (x > 0).argmin(1)
    return ranked, extremes, lax.top_k(jnp.nan_to_num(x, nan=3), 5)


def running(x):
    functions = lax.cumsum, lax.cumprod, lax.cummax, lax.cummin
    return [f(x, axis, reverse) for f in functions for axis, reverse in [(0, False), (1, True)]]


def windows(x):
    shape = {"window_dimensions": (2, 3), "window_strides": (1, 2), "padding": ((1, 0), (2, 1))}
    spread = {"base_dilation": (2, 1), "window_dilation": (1, 2)}

    def pool(x, init=-np.inf, op=lax.max, **more):
        return lax.reduce_window(x, init, op, **shape, **more)

    others = pool(x, 0.0, lax.add, **spread), pool(x, np.inf, lax.min), pool(x, 1.0, lax.mul)
    xor = lax.reduce(x.astype(jnp.int32), np.int32(0), lax.bitwise_xor, (1,))
    return others, xor, jax.grad(lambda x: (pool(x) ** 2).sum())(x), jax.jvp(pool, (x,), (x * x,))


def convolutions(x, w):
    def total(x, w):
        layout = "NHWC", "HWIO", "NCHW"
        y = lax.conv_general_dilated(x, w, (2, 1), ((1, 2), (0, -1)), (1, 2), (2, 1), layout, 2)
        return (y * y).sum(), y

    line = lax.conv(x[0], w[0].T.repeat(3, 1), (2,), "SAME")
    return jax.grad(total, (0, 1), has_aux=True)(x, w), line


def products(x, y):
    rounded = lax.dot(x[0], y[:, 0], precision=lax.DotAlgorithmPreset.BF16_BF16_F32)
    return jnp.einsum("bik,kbj->jbi", x, y), jnp.vdot(x, x), rounded


def control_flow(x, i):
    def layer(carry, row):
        return lax.cond(row[0] > 0, jnp.add, jnp.subtract, carry, row), carry

    branches = [lambda x, k=k: x * k for k in range(20)]
    chosen = [lax.switch(j, branches, x) for j in i]
    counted = lax.fori_loop(0, i[1], lambda k, total: total + x[k], x[0])
    looped = jax.vmap(lambda n: lax.while_loop(lambda m: m < 50, lambda m: m * 2 + 9, n))(i)
    return lax.scan(layer, x[0], x, reverse=True), chosen, counted, looped


def random_bits(seed):
    key = jax.random.key(seed)
    first, second = jax.random.split(jax.random.fold_in(key, 5))
    bits = [jax.random.bits(first, (3, 37), t) for t in (jnp.uint8, jnp.uint16, jnp.uint32)]
    uniform = [jax.random.uniform(second, (70,), t) for t in (jnp.float32, jnp.bfloat16)]
    drawn = jax.random.randint(key, (9,), -5, 1000), jax.random.permutation(key, 30)
    return bits, uniform, drawn, jax.random.bernoulli(key, 0.3, (40,))


def generators(state):
    kinds = lax.RandomAlgorithm.RNG_THREE_FRY, lax.RandomAlgorithm.RNG_PHILOX
    shapes = (3, 4, 5), (3, 7), ()
    return [lax.rng_bit_generator(state, s, jnp.uint32, kind) for kind in kinds for s in shapes]


POSITIONS = np.int32([2, 4, -1, 9, 2, -30, 0])
RANKED = np.where(RNG.random((9, 40)) < 0.1, np.nan, integers(9, 40)).astype(np.float32)
#: A function, its arguments, and its tolerance.
CASES = {
    "int32": (integer_ops, pairs(EDGES), 0),
    "uint32": (integer_ops, pairs(EDGES.astype(np.uint32)), 0),
    "int8": (integer_ops, pairs(EDGES.astype(np.int8)), 0),
    "floats": (exact_float_ops, pairs(SPECIAL), 0),
    "bitcasts": (bitcasts, [np.append(SPECIAL[:-1], floats(50) ** 13)], 0),
    "slices": (slices, [floats(5, 7, 6), np.int32([1, 9, -9])], 0),
    "gathers": (gathers, [floats(5, 7, 6), POSITIONS], 0),
    "scatters": (scatters, [integers(5, 7, 6), POSITIONS], 0),
    "rankings": (rankings, [RANKED], 0),
    "running": (running, [integers(7, 35, low=-2, high=3) | 1], 0),
    "windows": (windows, [integers(6, 9).astype(np.float32)], 0),
    "convolutions": (convolutions, [floats(2, 7, 6, 4), floats(3, 2, 2, 6)], 1e-4),
    "products": (products, [floats(2, 3, 4), floats(4, 2, 5)], 1e-2),
    "control_flow": (control_flow, [floats(6, 4), np.int32([-1, 3, 17, 25])], 0),
    "random_bits": (random_bits, [np.uint32(7)], 0),
    "generators": (generators, [np.uint32([1, 2, 2**32 - 3, 2**32 - 1])], 0),
}


@pytest.mark.parametrize("name", CASES)
def test_through_the_plugin(same_as_cpu, name):
    function, args, tolerance = CASES[name]
    same_as_cpu(jax.jit(function), *args, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", CASES.keys() - {"scatters"})
def test_as_text(name):
    """`scatters` has windows that are partly outside, on which XLA and the specification differ."""
    function, args, tolerance = CASES[name]
    text = jax.jit(function, keep_unused=True).lower(*args).as_text()
    actual = tilewright.compile(text).run(*map(np.array, args))
    for got, want in zip(actual, jax.tree.leaves(jax.jit(function)(*args)), strict=True):
        np.testing.assert_allclose(*np.float64([got, want]), tolerance, tolerance)


SMALL = np.append(floats(200, low=-0.999, high=0.999), SPECIAL)
WIDE = np.append(floats(200, low=-9, high=9), SPECIAL)
POSITIVE = np.append(floats(200, low=0.01, high=30), np.float32([1, 2, np.nan]))
FUNCTIONS = {
    "acos": (np.arccos, SMALL),
    "acosh": (np.arccosh, WIDE),
    "asin": (np.arcsin, SMALL),
    "asinh": (np.arcsinh, WIDE),
    "atan": (np.arctan, WIDE),
    "atanh": (np.arctanh, SMALL),
    "bessel_i1e": (scipy.special.i1e, WIDE * 3),
    "cosh": (np.cosh, WIDE),
    "digamma": (scipy.special.digamma, POSITIVE + 1.5),
    "erf_inv": (scipy.special.erfinv, SMALL),
    "erfc": (scipy.special.erfc, WIDE),
    "lgamma": (scipy.special.gammaln, POSITIVE),
    "sinh": (np.sinh, WIDE),
    "polygamma": (lambda x: scipy.special.polygamma(2, x), POSITIVE),
    "zeta": (lambda x: scipy.special.zeta(2, x), POSITIVE),
}


@pytest.mark.parametrize(("element", "rtol"), [("f32", 4e-6), ("f64", 1e-13)])
def test_special_functions_against_scipy(element, rtol):
    for name, (function, x) in FUNCTIONS.items():
        t = f"tensor<{len(x)}x{element}>"
        operands = f"%two, %x : {t}, {t}" if name in ("polygamma", "zeta") else f"%x : {t}"
        program = tilewright.compile(f"""func.func @f(%x: {t}) -> {t} {{
            %two = chlo.constant dense<2.0> : {t}
            %y = chlo.{name} {operands} -> {t}
            return %y : {t}
        }}""")
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(program(x), function(np.float64(x)), rtol, err_msg=name)
        assert element == "f64" or not program.statistics.cpu_ops


def test_atan2_in_every_quadrant(same_as_cpu):
    same_as_cpu(
        lambda y, x: (z := lax.atan2(y, x), jnp.signbit(z) & (z == z)), *pairs(SPECIAL), rtol=1e-6
    )


def awkward_matrices():
    """Triangular already, with a column of zeros, and with squares outside f32's range."""
    a = floats(5, 5) + 6 * np.eye(5, dtype=np.float32)
    return np.stack([np.triu(a), a * (np.arange(5) != 2), -a * 1e25, a * 1e-25], dtype=np.float32)


@pytest.mark.parametrize("a", [floats(40, 7), floats(2, 3, 9), awkward_matrices()])
def test_qr_is_lapacks(same_as_cpu, a):
    def factorise(a):
        factors = [jnp.linalg.qr(a, mode) for mode in ("reduced", "complete")]
        return [(q, r / jnp.abs(a).max((-2, -1), keepdims=True)) for q, r in factors]

    same_as_cpu(jax.jit(factorise), a, atol=4e-6)


def test_the_best_of_a_vocabulary_are_found_on_the_device(same_as_cpu):
    same_as_cpu(jax.jit(lambda x: lax.top_k(x, 20)), integers(2, 30001, low=0, high=9000) / 8)


def test_the_gradient_of_an_embedding_is_summed_on_the_device(same_as_cpu):
    gradient = jax.grad(lambda table, ids: (table[ids] ** 2).sum())
    same_as_cpu(jax.jit(gradient), floats(30000, 96), integers(128, low=0, high=99), rtol=1e-6)
