// RUN: ttmlir-opt %s --convert-ttir-to-ttnn --ttnn-deallocate | ttmlir-opt | FileCheck %s

// CHECK-DAG: #dram_tile = #ttnn.ttnn_layout<tile, dram>
// CHECK-DAG: #host_row_major = #ttnn.ttnn_layout<row_major, system_memory>

// CHECK-LABEL: func.func @moves_once_and_frees_after_the_last_use
// CHECK-SAME:    (%[[ARG:.+]]: tensor<4x8xf32, #host_row_major>)
// CHECK-NEXT:    %[[DEVICE:.+]] = ttnn.get_device
// CHECK-NEXT:    %[[TILED:.+]] = ttnn.to_layout %[[ARG]] {{.*}} to tensor<4x8xf32, #host_tile>
// CHECK-NEXT:    %[[X:.+]] = ttnn.to_device %[[TILED]], %[[DEVICE]] {{.*}} to tensor<4x8xf32, #dram_tile>
// CHECK-NEXT:    %[[EXP:.+]] = ttnn.exp %[[X]]
// CHECK-NEXT:    %[[DIV:.+]] = ttnn.divide %[[EXP]], %[[X]]
// CHECK-NEXT:    ttnn.deallocate %[[EXP]]
// CHECK-NEXT:    ttnn.deallocate %[[X]]
// CHECK-NEXT:    %[[BACK:.+]] = ttnn.from_device %[[DIV]]
// CHECK-NEXT:    ttnn.deallocate %[[DIV]]
// CHECK-NEXT:    %[[ROWS:.+]] = ttnn.to_layout %[[BACK]]
// CHECK-NEXT:    return %[[ROWS]], %[[ROWS]], %[[ARG]]
func.func @moves_once_and_frees_after_the_last_use(%x: tensor<4x8xf32>)
    -> (tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>) {
  %0 = ttir.exp %x : tensor<4x8xf32>
  %1 = ttir.div %0, %x : tensor<4x8xf32>
  return %1, %1, %x : tensor<4x8xf32>, tensor<4x8xf32>, tensor<4x8xf32>
}

// CHECK-LABEL: func.func @host_values_stay_on_the_host
// CHECK-NEXT:    %[[ONES:.+]] = ttnn.ones : tensor<4xf32, #host_row_major>
// CHECK-NEXT:    return %[[ONES]]
func.func @host_values_stay_on_the_host(%unused: tensor<4xf32>) -> tensor<4xf32> {
  %0 = ttir.ones : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @a_cache_is_freed_once
// CHECK:         %[[CACHE:.+]] = ttnn.fill_cache %{{.+}}, %[[NEW:.+]] {
// CHECK-NEXT:    ttnn.deallocate %[[NEW]]
// CHECK-NEXT:    ttnn.from_device %[[CACHE]]
// CHECK-NEXT:    ttnn.deallocate %[[CACHE]]
// CHECK-NOT:     ttnn.deallocate
func.func @a_cache_is_freed_once(%cache: tensor<1x2x64x8xbf16>, %new: tensor<1x2x3x8xbf16>)
    -> tensor<1x2x64x8xbf16> {
  %0 = ttir.fill_cache %cache, %new {batch_offset = 0}
      : (tensor<1x2x64x8xbf16>, tensor<1x2x3x8xbf16>) -> tensor<1x2x64x8xbf16>
  return %0 : tensor<1x2x64x8xbf16>
}
