"""Dispatches that people write themselves, in C++ or in TTKernel ops."""

import shutil

import numpy as np
import pytest

from harness.estimate import convert
from harness.tools import ROOT, call

# A lone compute kernel over tensors in L1, in the oldest spelling.
IN_PLACE = """
#l1 = #tt.memory_space<l1>
!tiles = memref<1x2x!tt.tile<32x32, bf16>, #l1>
!host = tensor<32x64xbf16>
!device = tensor<32x64xbf16, #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <1x1>, !tiles>>
!in = !ttkernel.cb<cb_in0, 140128, !tiles, 2048, 1>
!out = !ttkernel.cb<cb_out0, 172896, !tiles, 2048, 1>
func.func @double(%x: !host) -> !host {
  %a = "ttmetal.alloc"() <{address = 140128, size = 4096, memory_space = #l1}> : () -> !device
  %b = "ttmetal.alloc"() <{address = 172896, size = 4096, memory_space = #l1}> : () -> !device
  %0 = "ttmetal.host_write"(%x, %a) : (!host, !device) -> !device
  %1 = "ttmetal.dispatch"(%0, %b) <{core_ranges = [#ttmetal.core_range<0x0, 1x1>],
      kernelConfigs = [#ttkernel.tensix_config<hifi4, false, false, false>],
      operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: !in, %out: !out):
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    "ttkernel.binary_op_init_common"(%in, %in, %out) : (!in, !in, !out) -> ()
    "ttkernel.add_tiles_init"(%in, %in) : (!in, !in) -> ()
    %end = scf.for %i = %c0 to %c2 step %c1 iter_args(%tile = %c0) -> (i32) : i32 {
      "ttkernel.tile_regs_acquire"() : () -> ()
      "ttkernel.add_tiles"(%in, %in, %tile, %tile, %c0) : (!in, !in, i32, i32, i32) -> ()
      "ttkernel.tile_regs_commit"() : () -> ()
      "ttkernel.tile_regs_wait"() : () -> ()
      "ttkernel.pack_tile"(%c0, %out, %tile) : (i32, !out, i32) -> ()
      "ttkernel.tile_regs_release"() : () -> ()
      %next = arith.addi %tile, %c1 : i32
      scf.yield %next : i32
    }
    "ttkernel.return"() : () -> ()
  }) : (!device, !device) -> !device
  %y = "ttmetal.host_read"(%1) : (!device) -> !host
  return %y : !host
}
"""


def small_integers(*shape):
    """Their squares and doubles are exact in bf16."""
    return convert(np.random.default_rng(0).integers(-15, 16, shape), "bf16")


def test_kernels_from_files(runner, tmp_path):
    binary = tmp_path / "square.ttm"
    call("ttmlir-compile", ROOT / "examples/custom_kernel/square.mlir", "-o", binary)
    x = small_integers(64, 128)
    np.testing.assert_array_equal(runner.execute(binary, [x]).outputs[0], x * x)


def with_headers(folder, include):
    """The example, with a compute kernel that has moved into a header."""
    shutil.copytree(ROOT / "examples/custom_kernel", folder)
    (folder / "parts").mkdir()
    (folder / "square.cpp").rename(folder / "parts/body.h")
    (folder / "parts/outer.h").write_text('#pragma once\n#include "outer.h"\n# include "body.h"\n')
    (folder / "square.cpp").write_text(f'#include "{include}"\n')
    return folder / "square.mlir"


def test_a_binary_carries_the_headers_beside_a_kernel(runner, tmp_path):
    binary = tmp_path / "square.ttm"
    call("ttmlir-compile", with_headers(tmp_path / "source", "parts/outer.h"), "-o", binary)
    shutil.rmtree(tmp_path / "source")
    x = small_integers(64, 128)
    np.testing.assert_array_equal(runner.execute(binary, [x]).outputs[0], x * x)


def test_a_header_elsewhere_is_refused(tmp_path):
    (tmp_path / "far.h").touch()
    source = with_headers(tmp_path / "source", "../far.h")
    done = call("ttmlir-compile", source, "-o", tmp_path / "square.ttm", status=1)
    assert "the header ../far.h is outside the folder" in done.stderr


def test_kernel_in_ops_over_l1_tensors(runner):
    x = small_integers(32, 64)
    np.testing.assert_array_equal(runner.execute(runner.compile(IN_PLACE), [x]).outputs[0], 2 * x)


def refusal(source):
    done = call("ttrt", "run", source, cwd=source.parent, status=1)
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    ("cb", "place", "notes"),
    [
        ("!in", "square.cpp:15: core (0,0), tensix: mul_tiles reads", ["reader.cpp:11: note"]),
        ("!out", "writer.cpp:11: core (0,0), noc1: noc_async_write writes", []),
    ],
)
def test_a_cb_must_have_its_tensors_format(tmp_path, cb, place, notes):
    source = shutil.copytree(ROOT / "examples/custom_kernel", tmp_path / "source") / "square.mlir"
    lines = source.read_text().replace("102400", "110592").splitlines()
    for number, line in enumerate(lines):
        if line.startswith(cb):
            lines[number] = line.replace("bf16", "f32").replace("2048", "4096")
    source.write_text("\n".join(lines))
    said = refusal(source)
    assert f"{place} a tensor in the wrong format" in said
    assert "is Float32, but the tensor" in said and all(note in said for note in notes)


def test_a_cb_over_a_tensor_must_have_its_format(tmp_path):
    source = tmp_path / "model.mlir"
    wide = "140128, memref<1x1x!tt.tile<32x32, f32>, #l1>, 4096"
    source.write_text(IN_PLACE.replace("140128, !tiles, 2048", wide))
    assert "add_tiles reads a tensor in the wrong format: CB 0 is Float32" in refusal(source)


def test_a_cb_over_a_tensor_starts_empty(runner):
    wait = '"ttkernel.cb_wait_front"(%in, %c1) : (!in, i32) -> ()'
    binary = runner.compile(IN_PLACE.replace("%end =", f"{wait}\n%end ="))
    with pytest.raises(AssertionError, match="deadlock|the kernels hang"):
        runner.execute(binary, [small_integers(32, 64)])
