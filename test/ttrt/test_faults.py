"""Damage, interruption, a full disk and long runs."""

import contextlib
import ctypes
import os
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from harness.tools import BIN


def start(ttrt, *args, env=None, **options):
    return subprocess.Popen(
        [BIN / "ttrt", "run", *map(str, args)],
        cwd=ttrt.folder,
        env={**os.environ, "TMPDIR": str(ttrt.kernels), **(env or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def resealed(file):
    """A changed binary, with the checksum that its writer would have given it."""
    xxh3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    xxh3.argtypes, xxh3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
    file[32:40] = bytes(8)
    file[32:40] = xxh3(bytes(file), len(file)).to_bytes(8, "little")
    return file


def test_damage_is_reported(ttrt, product):
    path = ttrt.folder / "model.ttm"
    whole = path.read_bytes()
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 4
    for damaged in b"", whole[:10], whole[:-1], flipped:
        path.write_bytes(damaged)
        for subcommand in "read", "check", "run":
            assert "model.ttm: the file is damaged" in ttrt(subcommand, "model.ttm", status=1)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_nothing_that_looks_new(ttrt, interrupt):
    binary = ttrt.passthrough("8192x8192xbf16")
    out = ttrt.folder / "out"
    ttrt.outputs(ttrt.passthrough("f32", name="old.ttm"), "--input", ttrt.save("x.npy", 7))
    with start(ttrt, binary, "--init", "ones", "--output-dir", out) as process:

        def is_writing():
            with contextlib.suppress(OSError):
                files = Path(f"/proc/{process.pid}/fd").iterdir()
                return any(file.readlink().parent == out for file in files)

        wait_until(is_writing)
        process.send_signal(interrupt)
    assert process.returncode == -interrupt
    assert os.listdir(out) == ["output_0.npy.stale"] and ttrt.load("out/output_0.npy.stale") == 7
    (result,) = ttrt.results()
    assert (result["result"], result["exception"]) == ("error", "ttrt did not finish")


def test_killing_ttrt_leaves_no_compiler_running(ttrt):
    compiler, record = ttrt.folder / "slow-compiler", ttrt.folder / "pid"
    compiler.write_text("#!/bin/sh\necho $$ > new && mv new pid\nexec sleep 300\n")
    compiler.chmod(0o755)
    with start(ttrt, "model.mlir", env={"TILEWRIGHT_COMPILER": str(compiler)}) as process:
        wait_until(record.exists)
        process.kill()
    # A process that has ended has no working folder, even before it is reaped.
    wait_until(lambda: not Path(f"/proc/{int(record.read_text())}/cwd").exists())
    assert not list(ttrt.kernels.iterdir())


def test_a_full_disk_leaves_no_partial_file(ttrt):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10000, 10000))

    binary = ttrt.passthrough("10000xf32")
    with start(ttrt, binary, "--output-dir", "out", preexec_fn=limit) as process:
        assert "cannot write out/output_0.npy" in process.stdout.read()
    assert process.returncode == 1 and not os.listdir(ttrt.folder / "out")
    for flag in "--result-file", "--log-file":
        assert "No space left" in ttrt("run", binary, flag, "/dev/full", status=1)


def test_a_cache_on_a_full_disk_keeps_no_partial_entry(ttrt, product):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000))

    env = {"TILEWRIGHT_CACHE_DIR": str(ttrt.folder / "cache")}
    with start(ttrt, "model.ttm", env=env, preexec_fn=limit) as process:
        assert "File too large" in process.stdout.read()
    assert process.returncode == 1 and not list(ttrt.folder.glob("cache/kernels/*"))
    ttrt("run", "model.ttm", "--enable-golden", env=env)


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_compilation_leaves_a_sound_cache(ttrt, product, interrupt):
    env = {"TILEWRIGHT_CACHE_DIR": str(ttrt.folder / "cache")}
    with start(ttrt, "model.ttm", env=env) as process:
        wait_until(lambda: any(ttrt.folder.glob("cache/kernels/*/include")))
        process.send_signal(interrupt)
    assert process.returncode == -interrupt
    ttrt("run", "model.ttm", "--enable-golden", env=env)


def test_a_damaged_cache_entry_is_rebuilt(ttrt, product):
    def compiled():
        ttrt("run", "model.ttm", "--enable-golden", env={"TILEWRIGHT_CACHE_DIR": "cache"})
        return ttrt.results()[0]["programs"][0]["kernels_compiled"]

    assert (compiled(), compiled()) == (3, 0)
    assert (ttrt.folder / "cache/kernels").stat().st_mode & 0o077 == 0
    entry = next(ttrt.folder.glob("cache/kernels/*.so"))
    contents = bytearray(entry.read_bytes())
    contents[len(contents) // 2] ^= 1
    entry.write_bytes(contents)
    assert compiled() > 0 and compiled() == 0


def test_closed_standard_streams(ttrt, product):
    with start(
        ttrt, "model.mlir", "--log-file", "log", preexec_fn=lambda: os.closerange(0, 3)
    ) as process:
        assert process.wait() == 0
    assert (ttrt.folder / "log").read_text().count("PASS") == 1


def test_cpu_code_for_a_newer_glibc(ttrt, g):
    ttrt.compile([g.exp(g.input((64,), "f32"), tags=["should_hoist"])])
    path = ttrt.folder / "model.ttm"
    file = bytearray(re.sub(rb"GLIBC_2\.", b"GLIBC_9.", path.read_bytes()))
    path.write_bytes(resealed(file))
    said = ttrt("run", "model.ttm", status=1)
    assert "GLIBC_9." in said and "newer glibc than this host's 2." in said and "/proc" not in said


def test_cpu_code_for_another_processor(ttrt, g):
    ttrt.compile([g.exp(g.input((64,), "f32"), tags=["should_hoist"])])
    path = ttrt.folder / "model.ttm"
    path.write_bytes(resealed(bytearray(path.read_bytes().replace(b"+avx2", b"+avx9"))))
    for subcommand in "check", "run":
        assert "needs avx9, which this processor lacks" in ttrt(subcommand, "model.ttm", status=1)


def test_a_newer_format_names_both_versions(ttrt, product):
    path = ttrt.folder / "model.ttm"
    file = bytearray(path.read_bytes())
    file[8] = 7
    path.write_bytes(resealed(file))
    assert "version 7, but this release reads up to version 2" in ttrt("run", path, status=1)


def test_eight_processes_share_a_cold_cache(ttrt, product):
    env = {"TILEWRIGHT_CACHE_DIR": str(ttrt.folder / "cache")}
    run = ["model.ttm", "--input-dir", "in", "--output-dir"]
    for process in [start(ttrt, *run, f"out{n}", env=env) for n in range(8)]:
        said, _ = process.communicate()
        assert process.returncode == 0 and "note" not in said, said
    for n in range(8):
        assert np.allclose(ttrt.load(f"out{n}/output_0.npy"), np.multiply(*product), rtol=2**-7)


def test_loops_do_not_grow_memory(ttrt, g):
    x = g.input((128, 128), "f32")
    ttrt.compile([g.neg(g.add(g.abs(x), x, tags=["should_hoist"]))])

    def peak_kib(loops):
        with start(ttrt, "model.ttm", "--loops", loops) as process:
            _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return usage.ru_maxrss

    # The first run may count the memory of the kernels' compiler.
    peak_kib(1)
    assert peak_kib(1000) < peak_kib(10) + 2048
