"""Dumping kernels, editing them and loading them again."""

import os
import re

import numpy as np
import pytest

from harness.graph import to_mlir

RUN = ["run", "model.ttm", "--input-dir", "in"]
COMPUTE = "*_tensix_*.cpp"


def make_add(ttrt):
    return ttrt.edit(COMPUTE, "mul_tile", "add_tile")


def test_walk_through(ttrt, g):
    a, b = g.input((64, 64), "bf16"), g.input((64, 64), "bf16")
    ttrt.compile([g.multiply(a, b), g.matmul(a, b)])
    a, b = a.estimate.exact, b.estimate.exact
    product, other = ttrt.outputs(*RUN[1:])
    assert np.allclose(product, a * b, rtol=2**-7)

    make_add(ttrt)
    total, same = ttrt.outputs(*RUN[1:], "--load-kernels-from-disk")
    assert np.allclose(total, a + b, atol=2**-6) and np.array_equal(same, other)


def test_only_the_edited_file_is_named_and_compiled(ttrt, product):
    env = {"TILEWRIGHT_CACHE_DIR": str(ttrt.folder / "cache")}
    ttrt(*RUN, env=env)
    assert "differs" not in ttrt(*RUN, "--load-kernels", env=env)
    assert ttrt.results()[0]["programs"][0]["kernels_compiled"] == 0
    path = make_add(ttrt)
    said = ttrt(*RUN, "--load-kernels", env=env)
    assert re.findall(r"running (.*), which differs", said) == [str(path)]
    assert ttrt.results()[0]["programs"][0]["kernels_compiled"] == 1


def test_names_follow_the_ir(ttrt, product):
    ttrt(*RUN, "--kernel-source-dir", "new/folder")
    assert not list(ttrt.kernels.iterdir())
    (value,) = re.findall(r"(%\d+) = .*ttmetal.dispatch", ttrt("read", "model.ttm"))
    names = sorted(path.name for path in (ttrt.folder / "new/folder").iterdir())
    for name, thread in zip(names, ["noc0", "noc1", "tensix"], strict=True):
        assert re.fullmatch(rf"ttmlir_main_{value}_{thread}_0x0-\dx\d\.cpp", name)


def test_no_function_name_leaves_the_folder(ttrt, g):
    text = to_mlir(g.neg(g.input((4,), "f32")))
    names = ['"../../x"', '".._.._x"', '"a\\0A#error b"', "f" * 300]
    ttrt("run", ttrt.compile("".join(text.replace("@main", f"@{name}") for name in names)))
    assert len(list(ttrt.folder.rglob("*.cpp"))) == len(list(ttrt.kernels.iterdir())) == 12


def test_a_missing_file_and_a_compile_error_give_the_place(ttrt, product):
    assert re.search(r"tmp/ttmlir_main_\S+ is missing", ttrt(*RUN, "--load-kernels", status=1))
    ttrt(*RUN)
    path = ttrt.edit(COMPUTE, "tile_regs_commit(", "tile_regs_commit(oops")
    line = path.read_text().partition("oops")[0].count("\n") + 1
    assert f"{path}:{line}:" in ttrt(*RUN, "--load-kernels", status=1)


def test_a_plain_run_keeps_an_edit(ttrt, product):
    (before,) = ttrt.outputs(*RUN[1:])
    path = make_add(ttrt)
    edit = path.read_text()
    assert f"kept the edited {path}" in ttrt(*RUN)
    assert np.array_equal(ttrt.outputs(*RUN[1:])[0], before)
    assert path.read_text() == edit


def test_another_binarys_files_are_refused_and_its_edits_kept(ttrt, g, product):
    ttrt(*RUN)
    edit = make_add(ttrt).read_text()
    other = ttrt.compile([g.subtract(*(g.input((64, 64), "bf16") for _ in "ab"))], "other.ttm")
    said = ttrt("run", other, "--load-kernels", status=1)
    assert re.search(r"ttmlir_main_\S+ was dumped from another binary", said)
    (copy,) = re.findall(r"of another binary as (.*)", ttrt("run", other))
    assert (ttrt.folder / copy).read_text() == edit
    assert "differs" not in ttrt("run", other, "--load-kernels")


def test_a_symbolic_link_is_neither_written_nor_loaded(ttrt, product):
    ttrt(*RUN)
    (path,) = ttrt.kernels.glob(COMPUTE)
    target = ttrt.folder / "precious"
    target.write_text("data")
    path.unlink()
    path.symlink_to(target)
    assert f"{path} is a symbolic link" in ttrt(*RUN)
    assert f"{path} is a symbolic link" in ttrt(*RUN, "--load-kernels", status=1)
    assert target.read_text() == "data"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_is_not_loaded(ttrt, product):
    ttrt(*RUN)
    os.chown(make_add(ttrt), 65534, 65534)
    assert "belongs to another user" in ttrt(*RUN, "--load-kernels", status=1)


def test_intermediates(ttrt, g):
    x = g.input((33, 5), "f32")
    ttrt.compile([g.abs(g.neg(x))], options=["enable-fusion=false"])
    ttrt(*RUN, "--save-intermediates", "steps")
    paths = (ttrt.folder / "steps").glob("main_%*.npy")
    first, second = map(np.load, sorted(paths, key=lambda path: int(path.stem[6:])))
    assert np.array_equal(first, -x.estimate.exact) and np.array_equal(second, abs(first))


def test_a_spin_times_out_and_the_next_file_runs(ttrt, product):
    ttrt(*RUN)
    path = ttrt.edit(COMPUTE, "tile_regs_commit", "for (;;) {} tile_regs_commit")
    host_only = ttrt.passthrough("f32", name="next.ttm")
    said = ttrt("run", "model.ttm", host_only, "--load-kernels", "--timeout", 0.5, status=1)
    assert "program @main: dispatch %" in said and "ttir.multiply at" in said
    assert f"{path}:" in said
    assert [each["result"] for each in ttrt.results()] == ["error", "pass"]


def test_an_output_that_was_never_written(ttrt, product):
    ttrt(*RUN)
    ttrt.edit("*_noc1_*.cpp", "noc_async_write(", "if (false) noc_async_write(")
    said = ttrt(*RUN, "--load-kernels", status=1)
    assert re.search(r"element \[0, 0\], was never written; .* dispatch %\d+ \(ttir.multiply", said)


def test_dprint_core_filter(ttrt, product):
    ttrt(*RUN)
    path = ttrt.edit("*_noc0_*.cpp", "kernel_main() {", 'kernel_main() { DPRINT << "hi" << ENDL();')
    path.write_text('#include "debug/dprint.h"\n' + path.read_text())
    assert len(re.findall("hi$", ttrt(*RUN, "--load-kernels"), re.M)) == 4
    filtered = ttrt(*RUN, "--load-kernels", "--dprint-cores", "0,0;1,0")
    assert len(re.findall("hi$", filtered, re.M)) == 2
    assert "the last core is (7,7)" in ttrt(*RUN, "--dprint-cores", "8,0", status=1)


def test_gdb_stops_in_the_dumped_file(ttrt, product):
    ttrt(*RUN)
    (path,) = ttrt.kernels.glob(COMPUTE)
    line = path.read_text().partition("tile_regs_commit")[0].count("\n") + 1
    said = ttrt(*RUN, "--gdb", stdin=f"break {path.name}:{line}\ncontinue\ninfo locals\nquit\n")
    stop = re.search(rf"Breakpoint 3, .*\s+at \S*{re.escape(path.name)}:{line}\n", said)
    assert stop and re.search(r"\w+ = \d+", said[stop.end() :]), said


def test_gdb_shows_the_members_of_a_tensor_accessor(ttrt, g):
    ttrt.compile([g.neg(g.input((32, 32), "bf16"))], options=["metalium-api=current"])
    ttrt(*RUN)
    (path,) = ttrt.kernels.glob("*_noc0_*.cpp")
    line = path.read_text().partition("noc_async_read_barrier")[0].count("\n") + 1
    said = ttrt(*RUN, "--gdb", stdin=f"break {path.name}:{line}\ncontinue\nprint input0\nquit\n")
    assert "page_size = 2048" in said, said


def test_gdb_stops_at_a_fault(ttrt, product):
    ttrt(*RUN)
    path = ttrt.edit("*_noc0_*.cpp", "noc_async_read_barrier();", "")
    said = ttrt(*RUN, "--gdb", "--load-kernels", stdin="continue\nbacktrace\nquit\n")
    assert re.search(rf"#\d+ .*kernel_main.*\s+at \S*{re.escape(path.name)}:", said), said
    assert "call noc_async_read_barrier first" in said


def test_several_binaries_keep_their_files_apart(ttrt, g):
    x = g.input((4,), "f32")
    ttrt.compile([g.neg(x)], "all/a.ttm")
    ttrt.compile([g.abs(x)], "all/deeper/a.ttm")
    assert "ttmlir_deeper/a.ttm" in ttrt("run", "all")
    run = ["run", "all", "--init", "ones", "--load-kernels", "--save-intermediates", "steps"]
    assert "differs" not in ttrt(*run)
    assert [np.load(path)[0] for path in sorted(ttrt.folder.glob("steps/**/*.npy"))] == [-1, 1]


def test_the_perf_report_shows_the_text_that_ran(ttrt, product):
    perf = ["perf", "model.ttm", "--report", "report.html"]
    ttrt(*perf)
    assert "(edited)" not in (ttrt.folder / "report.html").read_text()
    make_add(ttrt)
    ttrt(*perf, "--load-kernels")
    page = (ttrt.folder / "report.html").read_text()
    assert page.count("(edited)") == 1 and "add_tile" in page and "mul_tile" not in page
