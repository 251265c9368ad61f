"""StableHLO that JAX does not write, against NumPy. python/tests/jax_device has what it does."""

import numpy as np
import pytest

from harness.tools import call
from op_cases.training import threefry

RNG = np.random.default_rng(0)
COLLATZ = """
func.func @main(%start: tensor<40xi32>) -> (tensor<40xi32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<40xi32>
  %three = stablehlo.constant dense<3> : tensor<40xi32>
  %end:2 = stablehlo.while(%n = %start, %steps = %zero) : tensor<40xi32>, tensor<i32>
  cond {
    %false = stablehlo.constant dense<false> : tensor<i1>
    %open = stablehlo.compare NE, %n, %one : (tensor<40xi32>, tensor<40xi32>) -> tensor<40xi1>
    %any = stablehlo.reduce(%open init: %false) applies stablehlo.or across dimensions = [0]
        : (tensor<40xi1>, tensor<i1>) -> tensor<i1>
    stablehlo.return %any : tensor<i1>
  } do {
    %low = stablehlo.and %n, %one : tensor<40xi32>
    %odd = stablehlo.convert %low : (tensor<40xi32>) -> tensor<40xi1>
    %tripled = stablehlo.multiply %n, %three : tensor<40xi32>
    %up = stablehlo.add %tripled, %one : tensor<40xi32>
    %down = stablehlo.shift_right_logical %n, %one : tensor<40xi32>
    %moved = stablehlo.select %odd, %up, %down : tensor<40xi1>, tensor<40xi32>
    %done = stablehlo.compare EQ, %n, %one : (tensor<40xi32>, tensor<40xi32>) -> tensor<40xi1>
    %next = stablehlo.select %done, %n, %moved : tensor<40xi1>, tensor<40xi32>
    %step = stablehlo.constant dense<1> : tensor<i32>
    %more = stablehlo.add %steps, %step : tensor<i32>
    stablehlo.return %next, %more : tensor<40xi32>, tensor<i32>
  }
  return %end#0, %end#1 : tensor<40xi32>, tensor<i32>
}"""


def run(runner, text, *inputs):
    return runner.execute(runner.compile(text, ["cpu-fallback=off"]), inputs).outputs


def floats(*shape):
    return RNG.uniform(-2, 2, shape).astype(np.float32)


def test_a_loop_ends_when_its_data_says(runner):
    def count_steps(n):
        return 0 if n == 1 else 1 + count_steps(3 * n + 1 if n % 2 else n // 2)

    binary = runner.compile(COLLATZ, ["cpu-fallback=off"])
    for greatest in 1, 7:
        start = np.arange(40, dtype=np.int32) % greatest + 1
        ends, steps = runner.execute(binary, [start]).outputs
        assert (ends.tolist(), steps) == ([1] * 40, max(map(count_steps, start.tolist())))


def test_a_loop_that_never_ends_obeys_the_timeout(runner):
    binary = runner.compile(COLLATZ)
    flags = "--device", runner.device, "--init", "zeros", "--timeout", 3
    said = call("ttrt", "run", binary, *flags, cwd=runner.folder, status=1).stderr
    assert "the loop did not end within the timeout of 3 s" in said
    assert "model.mlir:6:" in said


@pytest.mark.parametrize(("index", "factor"), [(0, 2), (1, 3), (2, 5), (3, 5), (-1, 5)])
def test_an_index_out_of_range_takes_the_last_branch(simulator, index, factor):
    branches = ", ".join(
        f"""{{
          %c = stablehlo.constant dense<{number}.0> : tensor<3xf32>
          %p = stablehlo.multiply %x, %c : tensor<3xf32>
          stablehlo.return %p : tensor<3xf32>
        }}"""
        for number in (2, 3, 5)
    )
    text = f"""
    func.func @main(%i: tensor<i32>, %x: tensor<3xf32>, %keeps: tensor<i1>) -> tensor<3xf32> {{
      %y = "stablehlo.case"(%i) ({branches}) : (tensor<i32>) -> tensor<3xf32>
      %z = "stablehlo.if"(%keeps) ({{
        stablehlo.return %y : tensor<3xf32>
      }}, {{
        stablehlo.return %x : tensor<3xf32>
      }}) : (tensor<i1>) -> tensor<3xf32>
      return %z : tensor<3xf32>
    }}"""
    x = floats(3)
    (y,) = run(simulator, text, np.int32(index), x, True)
    np.testing.assert_array_equal(y, x * np.float32(factor))


def test_a_reduction_keeps_the_order_of_its_elements(runner):
    """Composing the functions `a * x + b` is associative, but not commutative."""
    text = """
    !v = tensor<3x13x2xi32>
    !s = tensor<i32>
    func.func @main(%a: !v, %b: !v) -> (tensor<3xi32>, tensor<3xi32>) {
      %one = stablehlo.constant dense<1> : !s
      %zero = stablehlo.constant dense<0> : !s
      %r:2 = "stablehlo.reduce"(%a, %b, %one, %zero) ({
      ^bb0(%a0: !s, %b0: !s, %a1: !s, %b1: !s):
        %slope = stablehlo.multiply %a0, %a1 : !s
        %offset = func.call @multiply_add(%a1, %b0, %b1) : (!s, !s, !s) -> !s
        stablehlo.return %slope, %offset : !s, !s
      }) {dimensions = dense<[2, 1]> : tensor<2xi64>}
          : (!v, !v, !s, !s) -> (tensor<3xi32>, tensor<3xi32>)
      return %r#0, %r#1 : tensor<3xi32>, tensor<3xi32>
    }
    func.func private @multiply_add(%x: !s, %y: !s, %z: !s) -> !s {
      %p = stablehlo.multiply %x, %y : !s
      %s = stablehlo.add %p, %z : !s
      return %s : !s
    }"""
    a, b = RNG.integers(0, 9, (2, 3, 13, 2), np.int32) * 2 + 1
    slope, offset = np.ones(3, np.int32), np.zeros(3, np.int32)
    for step_a, step_b in zip(a.reshape(3, -1).T, b.reshape(3, -1).T, strict=True):
        slope, offset = slope * step_a, offset * step_a + step_b
    np.testing.assert_array_equal(run(runner, text, a, b), [slope, offset])


def test_a_scatter_applies_any_body_in_order_and_drops_what_is_outside(runner):
    text = """
    func.func @main(%x: tensor<6xi32>, %at: tensor<5x1xi32>, %u: tensor<5x2xi32>) -> tensor<6xi32> {
      %y = "stablehlo.scatter"(%x, %at, %u) <{scatter_dimension_numbers = #stablehlo.scatter<
          update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
      ^bb0(%old: tensor<i32>, %new: tensor<i32>):
        %twice = stablehlo.add %old, %old : tensor<i32>
        %next = stablehlo.subtract %new, %twice : tensor<i32>
        stablehlo.return %next : tensor<i32>
      }) : (tensor<6xi32>, tensor<5x1xi32>, tensor<5x2xi32>) -> tensor<6xi32>
      return %y : tensor<6xi32>
    }"""
    x, updates = RNG.integers(-9, 9, 6, np.int32), RNG.integers(-9, 9, (5, 2), np.int32)
    starts = np.int32([[1], [5], [1], [-1], [2]])
    expected = x.copy()
    for (row, column), update in np.ndenumerate(updates):
        if 0 <= (at := starts[row, 0] + column) < 6:
            expected[at] = update - 2 * expected[at]
    np.testing.assert_array_equal(run(runner, text, x, starts, updates)[0], expected)


def test_a_sort_takes_any_comparator(runner):
    """The even numbers come first, and otherwise the order stays."""
    text = """
    !s = tensor<i32>
    func.func @main(%x: tensor<11x2xi32>) -> tensor<11x2xi32> {
      %y = "stablehlo.sort"(%x) <{dimension = 0 : i64, is_stable = true}> ({
      ^bb0(%p: !s, %q: !s):
        %not = stablehlo.not %p : !s
        %both = stablehlo.and %not, %q : !s
        %one = stablehlo.constant dense<1> : !s
        %low = stablehlo.and %both, %one : !s
        %first = stablehlo.convert %low : (!s) -> tensor<i1>
        stablehlo.return %first : tensor<i1>
      }) : (tensor<11x2xi32>) -> tensor<11x2xi32>
      return %y : tensor<11x2xi32>
    }"""
    x = RNG.integers(0, 99, (11, 2), np.int32)
    expected = np.take_along_axis(x, np.argsort(x % 2, 0, "stable"), 0)
    np.testing.assert_array_equal(run(runner, text, x)[0], expected)


def test_batch_norms(simulator):
    text = """
    !x = tensor<4x3x5xf32>
    !c = tensor<3xf32>
    func.func @main(%x: !x, %scale: !c, %offset: !c, %g: !x) -> (!x, !x, !x, !c, !c) {
      %t:3 = "stablehlo.batch_norm_training"(%x, %scale, %offset)
          <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (!x, !c, !c) -> (!x, !c, !c)
      %i = "stablehlo.batch_norm_inference"(%x, %scale, %offset, %t#1, %t#2)
          <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (!x, !c, !c, !c, !c) -> !x
      %d:3 = "stablehlo.batch_norm_grad"(%x, %scale, %t#1, %t#2, %g)
          <{epsilon = 0.25 : f32, feature_index = 1 : i64}> : (!x, !c, !c, !c, !x) -> (!x, !c, !c)
      return %t#0, %i, %d#0, %d#1, %d#2 : !x, !x, !x, !c, !c
    }"""

    def normalize(x, scale, offset):
        centred = x - x.mean((0, 2), keepdims=True)
        spread = np.sqrt((centred**2).mean((0, 2), keepdims=True) + 0.25)
        return centred / spread * scale[:, None] + offset[:, None]

    *given, gradient = floats(4, 3, 5), floats(3), floats(3), floats(4, 3, 5)
    slopes = [np.zeros(x.shape) for x in given]
    for i, at in ((n, at) for n in range(3) for at in np.ndindex(given[n].shape)):
        moved = [x.astype(complex) for x in given]
        moved[i][at] += 1e-30j
        slopes[i][at] = (normalize(*moved) * gradient).sum().imag * 1e30
    expected = [normalize(*given)] * 2 + slopes
    for got, want in zip(run(simulator, text, *given, gradient), expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


def test_tuples_composites_and_maps(simulator):
    text = """
    !x = tensor<2x3xf32>
    !pair = tuple<!x, tensor<4x2x3xf32>>
    func.func @main(%x: !x) -> !pair {
      %pair = stablehlo.composite "my.pair" %x {decomposition = @pair} : (!x) -> tuple<!x, !x>
      %negated = stablehlo.get_tuple_element %pair[1] : (tuple<!x, !x>) -> !x
      %greater = "stablehlo.map"(%x, %negated) ({
      ^bb0(%a: tensor<f32>, %b: tensor<f32>):
        %m = stablehlo.maximum %a, %b : tensor<f32>
        stablehlo.return %m : tensor<f32>
      }) {dimensions = array<i64: 0, 1>} : (!x, !x) -> !x
      %many = stablehlo.broadcast %negated, sizes = [4] : (!x) -> tensor<4x2x3xf32>
      %both = stablehlo.tuple %greater, %many : !pair
      return %both : !pair
    }
    func.func private @pair(%x: !x) -> tuple<!x, !x> {
      %negated = stablehlo.negate %x : !x
      %pair = stablehlo.tuple %x, %negated : tuple<!x, !x>
      return %pair : tuple<!x, !x>
    }"""
    x = floats(2, 3)
    greater, many = run(simulator, text, x)
    assert (greater.tolist(), many.tolist()) == (abs(x).tolist(), [(-x).tolist()] * 4)


@pytest.mark.parametrize("per_element", [1, 8])
def test_truth_values_in_hexadecimal(simulator, per_element):
    """MLIR has written a bit for each, and later a byte."""
    truths = RNG.integers(0, 2, (3, 50), np.uint8)
    digits = (truths if per_element == 8 else np.packbits(truths, bitorder="little")).tobytes()
    text = f"""
    func.func @main() -> tensor<3x50xi1> {{
      %c = stablehlo.constant dense<"0x{digits.hex()}"> : tensor<3x50xi1>
      return %c : tensor<3x50xi1>
    }}"""
    np.testing.assert_array_equal(run(simulator, text)[0], truths)


def test_random_numbers_have_their_distributions(simulator):
    text = """
    !s = tensor<f32>
    !v = tensor<9000xf32>
    func.func @main(%a: !s, %b: !s) -> (!v, !v, !v) {
      %shape = stablehlo.constant dense<9000> : tensor<1xi64>
      %u = call @uniform(%a, %b, %shape) : (!s, !s, tensor<1xi64>) -> !v
      %v = call @uniform(%a, %b, %shape) : (!s, !s, tensor<1xi64>) -> !v
      %n = stablehlo.rng %a, %b, %shape, distribution = NORMAL : (!s, !s, tensor<1xi64>) -> !v
      return %u, %v, %n : !v, !v, !v
    }
    func.func private @uniform(%a: !s, %b: !s, %shape: tensor<1xi64>) -> !v {
      %u = stablehlo.rng %a, %b, %shape, distribution = UNIFORM : (!s, !s, tensor<1xi64>) -> !v
      return %u : !v
    }"""
    u, v, normal = run(simulator, text, np.float32(1), np.float32(3))
    assert u.min() >= 1 and u.max() < 3 and abs(np.corrcoef(u, v)[0, 1]) < 0.05
    np.testing.assert_allclose(np.histogram(u, 5)[0], 1800, rtol=0.1)
    np.testing.assert_allclose([normal.mean(), normal.std()], [1, 3], atol=0.1)


def test_the_tests_own_threefry_gives_the_published_answer():
    key, counter = (0x13198A2E, 0x03707344), (0x243F6A88, 0x85A308D3)
    assert threefry(key, counter) == (0xC4923A9C, 0x483DF7A0)
