// RUN: ttmlir-opt %s --ttir-decompose --ttir-optimize --ttir-fuse --convert-core-to-tile | FileCheck %s

// A broadcast only changes where a tile is loaded from.
// CHECK-LABEL: func.func @bias
// CHECK:         %[[ROWS:.+]] = core.remap
// CHECK-NEXT:    tile.parallel (%[[I:.+]] < 2, %[[J:.+]] < 3)
// CHECK:           tile.load %{{.+}}[%[[I]], %[[J]]] : tensor<64x96xf32>
// CHECK:           tile.load %[[ROWS]][%[[I]], %[[J]]] {first_row}
// CHECK:           tile.broadcast %{{.+}} to rows
// CHECK-NEXT:      tile.apply add
// CHECK:           tile.store %{{.+}} at[%[[I]], %[[J]]]
func.func @bias(%x: tensor<64x96xf32>, %b: tensor<96xf32>) -> tensor<64x96xf32> {
  %0 = ttir.add %x, %b : (tensor<64x96xf32>, tensor<96xf32>) -> tensor<64x96xf32>
  return %0 : tensor<64x96xf32>
}

// Tiles are combined lane by lane, and the lanes once, at the end.
// CHECK-LABEL: func.func @sum
// CHECK:         %[[LANES:.+]] = tile.for (%{{.+}} < 4) carry
// CHECK:           tile.mask %{{.+}} of [32, 100] with
// CHECK:           tile.apply add
// CHECK:         tile.reduce add %[[LANES]] over columns
func.func @sum(%x: tensor<64x100xf32>) -> tensor<64x1xf32> {
  %0 = ttir.sum %x {dim_arg = [1], keep_dim = true} : (tensor<64x100xf32>) -> tensor<64x1xf32>
  return %0 : tensor<64x1xf32>
}

// CHECK-LABEL: func.func @product
// CHECK:         tile.for (%{{.+}} < 2) carry
// CHECK:           tile.load {{.*}} zero columns
// CHECK:           tile.load {{.*}} zero columns
// CHECK:           tile.product {{.*}} transposed
func.func @product(%a: tensor<64x40xbf16>, %b: tensor<96x40xbf16>) -> tensor<64x96xbf16> {
  %0 = ttir.matmul %a, %b {transpose_b = true} : (tensor<64x40xbf16>, tensor<96x40xbf16>) -> tensor<64x96xbf16>
  return %0 : tensor<64x96xbf16>
}

// A move needs no math.
// CHECK-LABEL: func.func @slice
// CHECK:         %[[VIEW:.+]] = core.remap
// CHECK:         %[[TILE:.+]] = tile.load %[[VIEW]]
// CHECK-NEXT:    tile.store %[[TILE]]
func.func @slice(%x: tensor<64x64xbf16>) -> tensor<10x32xbf16> {
  %0 = ttir.slice_static %x {begins = [3, 16], ends = [13, 48], step = [1, 1]} : (tensor<64x64xbf16>) -> tensor<10x32xbf16>
  return %0 : tensor<10x32xbf16>
}
