// RUN: ttmlir-opt %s --tile-assign-dst | FileCheck %s

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

// A result overwrites its first operand, so one that is needed later is copied.
// CHECK-LABEL: func.func @copies_what_is_needed_later
// CHECK:         %[[E:.+]] = tile.apply exp %{{.+}} {slot = 0
// CHECK-NEXT:    %[[COPY:.+]] = tile.copy %[[E]] {slot = 1
// CHECK-NEXT:    %[[S:.+]] = tile.apply sin %[[COPY]] {slot = 1
// CHECK-NEXT:    tile.apply add %[[E]], %[[S]] {slot = 0
func.func @copies_what_is_needed_later(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      %tile = tile.load %in[%i, %j] : !t -> !page
      %0 = tile.unpack %tile[0] : !page -> !dst
      %1 = tile.apply exp %0 : !dst
      %2 = tile.apply sin %1 : !dst
      %3 = tile.apply add %1, %2 : !dst
      %out = tile.pack %3 : !dst -> !page
      tile.store %out at[%i, %j] : !page
    }
  } -> !t
  return %y : !t
}

// In the order given, the fills would take five slots. Those that fit come
// first, so that their sums are one chain.
// CHECK-LABEL: func.func @orders_for_few_slots
// CHECK-NOT:     tile.pack
// CHECK:         tile.fill(2.0{{.*}}slot = 1
// CHECK-NEXT:    tile.fill(3.0{{.*}}slot = 2
// CHECK-NEXT:    tile.fill(4.0{{.*}}slot = 3
// CHECK-COUNT-3: tile.apply add
// CHECK-NEXT:    tile.pack
// CHECK-NEXT:    tile.store
func.func @orders_for_few_slots(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      %c1 = tile.fill (1.0 : f32) : !dst
      %c2 = tile.fill (2.0 : f32) : !dst
      %c3 = tile.fill (3.0 : f32) : !dst
      %c4 = tile.fill (4.0 : f32) : !dst
      %tile = tile.load %in[%i, %j] : !t -> !page
      %0 = tile.unpack %tile[0] : !page -> !dst
      %1 = tile.apply add %0, %c1 : !dst
      %2 = tile.apply add %1, %c2 : !dst
      %3 = tile.apply add %2, %c3 : !dst
      %4 = tile.apply add %3, %c4 : !dst
      %out = tile.pack %4 : !dst -> !page
      tile.store %out at[%i, %j] : !page
    }
  } -> !t
  return %y : !t
}

// The second loop packs, which ends all that DST holds.
// CHECK-LABEL: func.func @waits_in_l1_across_packs
// CHECK:         %[[SUM:.+]] = tile.reduce
// CHECK-NEXT:    %[[WAITING:.+]] = tile.pack %[[SUM]]
// CHECK:         tile.for
// CHECK:           tile.unpack %[[WAITING]][0]
func.func @waits_in_l1_across_packs(%x: !t) -> !t {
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
