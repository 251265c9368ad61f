// RUN: ttmlir-opt %s --split-input-file --verify-diagnostics

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

func.func @page_past_the_end(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      %tile = tile.load %in[%i, %j] : !t -> !page
      // expected-error @+1 {{may read tile 3 of 1}}
      %0 = tile.unpack %tile[%j] : !page -> !dst
    }
  } -> !t
  return %y : !t
}

// -----

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

func.func @wrong_type(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      // expected-error @+1 {{needs pages of its tensor's element type}}
      %tile = tile.load %in[%i, %j] : !t -> !tile.pages<bf16>
    }
  } -> !t
  return %y : !t
}

// -----

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

func.func @cpu_only(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      %tile = tile.load %in[%i, %j] : !t -> !page
      %0 = tile.unpack %tile[0] : !page -> !dst
      // expected-error @+1 {{has no function in the SFPU library}}
      %1 = tile.apply atan %0 : !dst
    }
  } -> !t
  return %y : !t
}

// -----

!t = tensor<64x128xf32>
!page = !tile.pages<f32>
!dst = !tile.dst<f32>

func.func @wrong_rank(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 4) {
      // expected-error @+1 {{needs an index of 2 number(s)}}
      %tile = tile.load %in[%i] : !t -> !page
    }
  } -> !t
  return %y : !t
}
