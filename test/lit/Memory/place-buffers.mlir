// RUN: ttmlir-opt %s --ttir-apply-options=enable-fusion=false --ttir-allocate --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

!x = tensor<4096x4096xf32>
!small = tensor<64x64xf32>

// Each tensor takes 1,366 pages of a bank. The third reuses the first's space.
// CHECK-LABEL: func.func @reuses_dead_buffers
// CHECK:         %[[FIRST:.+]] = ttmetal.alloc size 5595136 at 0 in #dram
// CHECK:         ttmetal.alloc size 5595136 at 5595136
// CHECK:         ttmetal.dealloc %[[FIRST]]
// CHECK-NEXT:    ttmetal.alloc size 5595136 at 0
func.func @reuses_dead_buffers(%x: !x) -> !x {
  %0 = ttir.exp %x : !x
  %1 = ttir.log %0 : !x
  %2 = ttir.sin %1 : !x
  %3 = ttir.cos %2 : !x
  return %3 : !x
}

// CHECK-LABEL: func.func @keeps_intermediates_in_l1
// CHECK:         %[[BUFFER:.+]] = ttmetal.alloc size 4096 at 1495040 in #l1
// CHECK-NEXT:    tile.program {{.*}} outs(%[[BUFFER]] : {{.*}}l1_end = 1495040
func.func @keeps_intermediates_in_l1(%x: !small) -> !small {
  %0 = ttir.exp %x : !small
  %1 = ttir.log %0 : !small
  return %1 : !small
}

// -----

!huge = tensor<40960x40960xf32>

// expected-note @+1 {{this 'tensor<40960x40960xf32>' takes 559243264 bytes}}
func.func @more_than_dram_holds(%x: !huge) -> !huge {
  // expected-error @+2 {{the tensors that are live here need 1118486528 bytes of each DRAM bank, which has 1073741792}}
  // expected-note @+1 {{takes 559243264 bytes}}
  %0 = "ttir.exp"(%x) : (!huge) -> !huge
  return %0 : !huge
}
