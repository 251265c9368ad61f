// RUN: ttmlir-opt %s --ttmetal-deallocate | FileCheck %s

#dram = #tt.memory_space<dram>
#layout = #tt.metal_layout<(d0, d1) -> (d0, d1), undef, <1x1>, memref<1x1x!tt.tile<32x32, f32>, #dram>, interleaved>
!host = tensor<32x32xf32>
!device = tensor<32x32xf32, #layout>

// CHECK:      %[[BUFFER:.+]] = ttmetal.alloc
// CHECK-NEXT: ttmetal.host_write
// CHECK-NEXT: ttmetal.host_read
// CHECK-NEXT: ttmetal.host_read
// CHECK-NEXT: ttmetal.dealloc %[[BUFFER]]
// CHECK-NEXT: return
func.func @after_the_last_use(%x: !host) -> (!host, !host) {
  %buffer = ttmetal.alloc in #dram : !device
  %0 = ttmetal.host_write %x : !host to %buffer : !device
  %1 = ttmetal.host_read %0 : !device to !host
  %2 = ttmetal.host_read %0 : !device to !host
  return %1, %2 : !host, !host
}
