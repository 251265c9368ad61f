import jax
import numpy as np
import pytest
import tilewright


def run_on(platform, function, *args):
    device = jax.devices(platform)[0]
    with jax.default_device(device):
        return jax.tree.map(np.asarray, function(*jax.device_put(args, device)))


@pytest.fixture
def same_as_cpu():
    """Runs a function on both platforms. It must use the device, and no CPU op."""

    def check(function, *args, rtol=0.0, atol=0.0):
        with tilewright.record() as record:
            actual = run_on("tilewright", function, *args)
        expected = run_on("cpu", function, *args)
        assert sum(run.dispatches for run in record.runs) > 0
        assert [op for run in record.runs for op in run.cpu_ops] == []
        for i, pair in enumerate(zip(*map(jax.tree.leaves, (actual, expected)), strict=True)):
            got, want = pair
            assert (got.dtype, got.shape) == (want.dtype, want.shape)
            if jax.dtypes.issubdtype(want.dtype, np.floating):
                got, want = got.astype(np.float64), want.astype(np.float64)
                np.testing.assert_allclose(got, want, rtol, atol, err_msg=f"result {i}")
            else:
                np.testing.assert_array_equal(got, want, err_msg=f"result {i}")
        return record

    return check


@pytest.fixture
def device():
    return jax.devices("tilewright")[0]
