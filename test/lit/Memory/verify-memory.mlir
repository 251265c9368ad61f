// Each case changes one thing in a program that compiles.
// RUN: ttmlir-translate --ttmetal-to-flatbuffer %s -o %t.ttm
// DEFINE: %{refuses} = not ttmlir-translate --ttmetal-to-flatbuffer -o %t.bad 2>&1 | FileCheck %s --check-prefix

// RUN: sed 's/memref<4x!tile/memref<700x!tile/' %s | %{refuses} FIT
// FIT: error: circular buffer cb_in0 does not fit L1; kernels may use the 1401888 bytes from 97248 to 1499136
// FIT: note: cb_in0 has 1433600 bytes at 98304
// FIT: note: cb_out0 has 4096 bytes at 106496

// RUN: sed 's/cb_out0, 106496/cb_out0, 100352/' %s | %{refuses} OVERLAP
// OVERLAP: error: circular buffer cb_out0 overlaps cb_in0

// RUN: sed 's/address = 1400000/address = 104448/' %s | %{refuses} TENSOR
// TENSOR: error: circular buffer cb_in0 overlaps the tensor at 104448

// RUN: sed 's/size = 2048/size = 1024/' %s | %{refuses} SIZE
// SIZE: error: the buffer's size is 1024, but its layout needs 2048 bytes of each core

// RUN: sed 's/range<0x0, 1x1>/range<7x0, 2x1>/' %s | %{refuses} GRID
// GRID: error: this needs a grid of 9x1 cores, but the device has 8x8

// RUN: sed 's|^  // Free|"ttmetal.dealloc"(%%buffer) : (!device) -> ()|' %s | %{refuses} FREED
// FREED: error: 'ttmetal.host_read' uses a tensor whose buffer is no longer allocated

// RUN: sed 's/^    ttkernel.tile_regs_acquire/ttkernel.noc_async_read_barrier/' %s | %{refuses} KIND
// KIND: error: 'ttkernel.noc_async_read_barrier' op cannot run in a compute kernel

// RUN: sed 's/#ttmetal.address<0>/array<i32: 1, 2>/' %s | %{refuses} ARGS
// ARGS: error: {{.*}} runtime argument 0 of kernel 0 must be an i32, an array<i32> for its 1 cores

// RUN: sed 's/^    ttkernel.tile_regs_acquire/ttkernel.external "absent.cpp"/' %s | %{refuses} FILE
// FILE: error: cannot read the kernel absent.cpp: No such file or directory

// RUN: not test -e %t.bad

#l1 = #tt.memory_space<l1>
!tile = !tt.tile<32x32, bf16>
!host = tensor<32x32xbf16>
!device = tensor<32x32xbf16, #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <1x1>, memref<1x1x!tile, #l1>>>

func.func @program() -> !host {
  %buffer = "ttmetal.alloc"() <{address = 1400000, size = 2048, memory_space = #l1}> : () -> !device
  %0 = "ttmetal.dispatch"(%buffer) <{
    operandSegmentSizes = array<i32: 0, 1>,
    core_ranges = [#ttmetal.core_range<0x0, 1x1>],
    kernelConfigs = [#ttkernel.tensix_config<hifi4, false, false, []>],
    runtime_args = [[#ttmetal.address<0>]]
  }> ({
  ^compute(%in: !ttkernel.cb<cb_in0, 98304, memref<4x!tile, #l1>, 2048, 1>,
           %out: !ttkernel.cb<cb_out0, 106496, memref<2x!tile, #l1>, 2048, 1>):
    ttkernel.tile_regs_acquire
    ttkernel.return
  }) : (!device) -> !device
  // Free
  %1 = "ttmetal.host_read"(%0) : (!device) -> !host
  return %1 : !host
}
