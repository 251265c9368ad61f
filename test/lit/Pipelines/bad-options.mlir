// DEFINE: %{refuses} = not ttmlir-compile %s -o %t.ttm

// RUN: %{refuses} --override-device-shape=9,8 2>&1 | FileCheck %s --check-prefix GRID
// GRID: error: the device shape is 9x8, but the chip has 8x8 cores

// RUN: %{refuses} --override-device-shape=4 2>&1 | FileCheck %s --check-prefix SHAPE
// SHAPE: error: override-device-shape is not ROWS,COLS

// RUN: %{refuses} --mock-system-desc-arch=grayskull 2>&1 | FileCheck %s --check-prefix ARCH
// ARCH: {{^}}error: unknown chip 'grayskull'; choose wormhole_b0 or blackhole

// RUN: %{refuses} --system-desc-path=%s 2>&1 | FileCheck %s --check-prefix DESC
// DESC: error: cannot use the system descriptor {{.*}}: not a Tilewright file

// RUN: %{refuses} --math-fidelity=hifi9 2>&1 | FileCheck %s --check-prefix VALUE
// VALUE: math-fidelity{{.*}}'hifi9'

// RUN: not ttmlir-translate --ttmetal-to-flatbuffer %s -o %t.ttm 2>&1 | FileCheck %s --check-prefix TTIR
// TTIR: error: 'ttir.exp' is not a TTMetal op; lower it with --ttir-to-ttmetal-pipeline first

// RUN: not test -e %t.ttm

func.func @exp(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = "ttir.exp"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
