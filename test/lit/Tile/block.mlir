// RUN: ttmlir-opt %s --ttir-implicit-device=override-device-shape=2,3 --tile-block | FileCheck %s

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

// CHECK-LABEL: func.func @tiles_are_shared_out
// CHECK:         tile.parallel (%[[N:.+]] < 8) attributes {cores = array<i64: 2, 3>}
// CHECK-NEXT:      tile.load %{{.+}}[%[[N]] floordiv 4, %[[N]] mod 4]
func.func @tiles_are_shared_out(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      %tile = tile.load %in[%i, %j] : !t -> !page
      %0 = tile.unpack %tile[0] : !page -> !dst
      %1 = tile.apply exp %0 : !dst
      %out = tile.pack %1 : !dst -> !page
      tile.store %out at[%i, %j] : !page
    }
  } -> !t
  return %y : !t
}

// CHECK-LABEL: func.func @a_row_is_loaded_once
// With fewer rows than cores, two share each.
// CHECK:         tile.parallel (%{{.+}} < 2, %{{.+}} < 1, %{{.+}} < 2)
// CHECK:         %[[ROW:.+]] = tile.collect (%{{.+}} < 2) -> !tile.pages<f32, 2>
// CHECK-NEXT:      tile.load
// CHECK-NOT:     tile.load
// CHECK:         tile.unpack %[[ROW]][%arg
// CHECK:         tile.gather %{{.+}} along rows
// CHECK-NOT:     tile.load
// CHECK:         tile.unpack %[[ROW]][%arg
func.func @a_row_is_loaded_once(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2) {
      %zero = tile.fill (0.0 : f32) : !dst
      %lanes = tile.for (%j < 4) carry(%so_far = %zero) -> !dst {
        %tile = tile.load %in[%i, %j] : !t -> !page
        %0 = tile.unpack %tile[0] : !page -> !dst
        %1 = tile.apply add %so_far, %0 : !dst
        tile.yield %1 : !dst
      }
      %sum = tile.reduce add %lanes over columns : !dst
      tile.for (%j < 4) {
        %tile = tile.load %in[%i, %j] : !t -> !page
        %0 = tile.unpack %tile[0] : !page -> !dst
        %1 = tile.apply div %0, %sum : !dst
        %out = tile.pack %1 : !dst -> !page
        tile.store %out at[%i, %j] : !page
      }
    }
  } -> !t
  return %y : !t
}
