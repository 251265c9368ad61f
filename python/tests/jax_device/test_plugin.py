"""How JAX finds the device, and what it may expect of arrays, options and errors."""

import os
import re
import signal
import sys
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import tilewright
from jax import lax

from harness.tools import call

ENDLESS = "jax.lax.while_loop(lambda x: x >= 0, lambda x: x * 2 % 7, jax.numpy.int32(1))"


def python(code, status=0, **env):
    return call(sys.executable, "-c", f"import jax\n{code}", env=env, status=status)


def test_installing_it_changes_no_program():
    done = python("print(jax.default_backend(), jax.devices('tilewright'))")
    assert (done.stdout, done.stderr) == ("cpu [TilewrightDevice(id=0)]\n", "")


def test_it_can_be_the_only_platform():
    code = "x = jax.numpy.arange(4.0) * 2; print(x, x.device.platform)"
    assert python(code, JAX_PLATFORMS="tilewright").stdout == "[0. 2. 4. 6.] tilewright\n"


@pytest.mark.parametrize("dtype", "bool int8 uint16 int32 float16 bfloat16 float32".split())
def test_arrays_of_any_strides_come_back(device, dtype):
    x = (np.arange(60).reshape(3, 4, 5) % 7).astype(dtype)
    for view in x, x.T, x[::-1, ::2], x[1, 1, 1], x[:, :0], np.broadcast_to(x[:1], x.shape):
        back = np.asarray(jax.device_put(view, device))
        assert back.dtype == x.dtype and np.array_equal(back, view)


def test_64_bit_types(device):
    with jax.enable_x64(), pytest.warns(tilewright.CompileWarning, match="test_plugin.py:"):
        x = jax.device_put(np.int64([2**40 + 1, -3]), device)
        assert (x * 3).tolist() == [3 * 2**40 + 3, -9]
        assert (x / 3).tolist() == [(2**40 + 1) / 3, -1]


def test_arrays_stay_on_the_device(device):
    step = jax.jit(lambda x: x @ x / 64)
    x = step(jax.device_put(np.ones((64, 64), np.float32), device))
    with tilewright.record() as record:
        x = step(step(x))
    assert [(run.host_to_device_bytes, run.device_to_host_bytes) for run in record.runs] == [
        (0, 0)
    ] * 2
    assert np.all(x == 1)


def test_a_donated_array_is_updated_in_place(device):
    def write(cache, row):
        return lax.dynamic_update_slice(cache, jnp.ones((1, 256)), (row, 0))

    written = {}
    for donated in (), (0,):
        cache = jax.device_put(np.zeros((1024, 256), np.float32), device)
        copy = jax.device_put(cache, device, may_alias=False)
        with tilewright.record() as record:
            result = jax.jit(write, donate_argnums=donated)(cache, 70)
        assert cache.is_deleted() == bool(donated)
        assert np.asarray(result).sum(1).nonzero()[0].tolist() == [70] and not np.any(copy)
        written[donated] = record.runs[-1].dram_write_bytes
    assert written[0,] <= 32 * 256 * 4 and written[0,] <= written[()]


def test_memory_is_given_back(device):
    before = device.memory_stats()["bytes_in_use"]
    x = jax.device_put(np.zeros((512, 512), np.float32), device)
    assert device.memory_stats()["bytes_in_use"] >= before + x.nbytes
    x.delete()
    assert device.memory_stats()["bytes_in_use"] <= before


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda x: lax.fft(x, "RFFT", (3,)), "Fourier transforms are not supported"),
        (lambda x: lax.complex(x, x).imag, "complex numbers are not supported"),
        (lambda x: jnp.linalg.cholesky(x), "linear algebra is not supported"),
        (lambda x: x.astype(jnp.float8_e5m2), "'f8E5M2' is not supported"),
    ],
)
def test_a_refusal_names_the_python_line(device, function, cause):
    line = function.__code__.co_firstlineno
    with pytest.raises(jax.errors.JaxRuntimeError, match=rf"test_plugin.py:{line}:\d+: .*{cause}"):
        jax.jit(function)(jax.device_put(np.eye(3, dtype=np.float32), device))


def test_options_of_one_function(device):
    x = jax.device_put(np.float32([1, -1]), device)
    with tilewright.record() as record:
        jax.jit(jnp.exp, compiler_options={"cpu_fallback": "all"})(x)
    assert record.runs[0].dispatches == 0
    with pytest.raises(jax.errors.JaxRuntimeError, match=r"test_plugin.py:\d+.*NaN"):
        jax.jit(lambda x: jnp.log(x), compiler_options={"check_finite": True})(x)
    with pytest.raises(jax.errors.JaxRuntimeError, match="fast-mat"):
        jax.jit(jnp.exp, compiler_options={"fast_mat": True})(x)
    with pytest.raises(jax.errors.JaxRuntimeError, match="set timeout in TILEWRIGHT_OPTIONS"):
        jax.jit(jnp.exp, compiler_options={"timeout": 3})(x)


@pytest.mark.parametrize(
    ("options", "cause"),
    [("threads=many", "threads=many"), ("fast-math", "name=value"), ("chips=33", "from 1 to 32")],
)
def test_bad_options_in_the_environment(options, cause):
    env = {"JAX_PLATFORMS": "tilewright", "TILEWRIGHT_OPTIONS": options}
    assert cause in python("jax.devices()", status=1, **env).stderr


def test_an_endless_loop_obeys_the_timeout():
    env = {"JAX_PLATFORMS": "tilewright", "TILEWRIGHT_OPTIONS": "timeout=1"}
    said = python(ENDLESS, status=1, **env).stderr
    assert re.search(r"<string>:2.*did not end within the timeout of 1 s", said)


def test_an_endless_loop_can_be_interrupted(device):
    loop = jax.jit(lambda x: lax.while_loop(lambda x: x > 0, lambda x: x * 2 % 7, x))
    zero, one = jax.device_put([np.int32(0), np.int32(1)], device)
    loop(zero)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        loop(one).block_until_ready()
    assert loop(zero) == 0


def test_threads_take_turns(device):
    results = {}

    def work(number):
        x = jax.device_put(np.full(40, number, np.int32), device)
        results[number] = [int((x * k).sum()) for k in range(20)]

    threads = [threading.Thread(target=work, args=(number,)) for number in range(4)]
    for action in threading.Thread.start, threading.Thread.join:
        for thread in threads:
            action(thread)
    assert results == {n: [40 * n * k for k in range(20)] for n in range(4)}


@pytest.mark.parametrize("take", [np.from_dlpack, lambda x: x.unsafe_buffer_pointer()])
def test_an_array_has_no_host_address(device, take):
    with pytest.raises(Exception, match=r"jax\.device_get"):
        take(jax.device_put(np.ones(3, np.float32), device))


@pytest.mark.skipif("TILEWRIGHT_TTSIM" not in os.environ, reason="TILEWRIGHT_TTSIM is not set")
def test_on_metalium():
    code = "print(jax.lax.while_loop(lambda x: x < 100, lambda x: x * 3, jax.numpy.float32(2)))"
    env = {"JAX_PLATFORMS": "tilewright", "TILEWRIGHT_OPTIONS": "device=metalium"}
    assert python(code, **env).stdout.endswith("162.0\n")
