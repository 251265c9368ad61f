// DEFINE: %{block} = --ttir-decompose --ttir-fuse --convert-core-to-tile --tile-block
// RUN: ttmlir-opt %s %{block} | FileCheck %s
// RUN: ttmlir-opt %s --ttir-apply-options=fast-math=true %{block} \
// RUN:   | FileCheck %s --check-prefix FAST --implicit-check-not tile.flag --implicit-check-not tile.finish

// One team of 8x8 cores. Each operand is read once and multicast.
// CHECK:      tile.parallel (%{{.+}} < 1, %{{.+}} < 8, %{{.+}} < 8) attributes {cores = array<i64: 8, 8>}
// CHECK:        tile.load {{.*}} on writer
// CHECK:        tile.multicast %{{.+}} along rows
// CHECK:        tile.multicast %{{.+}} along columns
// CHECK:        tile.flag rows
// CHECK:        tile.flag columns
// CHECK:        tile.product
// CHECK:        tile.finish
// CHECK:        tile.store

// The packer adds each later step along K to the first.
// FAST:       %[[FIRST:.+]] = tile.collect {{.*}} -> !tile.pages<f32, 64>
// FAST:       tile.for {{.*}} carry(%[[SUMS:.+]] = %[[FIRST]])
// FAST:         tile.collect {{.*}} onto %[[SUMS]]
!square = tensor<2048x2048xbf16>
func.func @matmul(%a: !square, %b: !square) -> !square {
  %0 = ttir.matmul %a, %b : !square
  return %0 : !square
}
