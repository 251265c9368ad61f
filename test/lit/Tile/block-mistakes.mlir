// RUN: ttmlir-opt %s --ttcore-register-device --tile-block --split-input-file --verify-diagnostics

!t = tensor<64x64xbf16>
!page = !tile.pages<bf16>
!dst = !tile.dst<f32>

func.func @elements_for_tiles(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 2) {
      // expected-error @+1 {{may reach index 32 along axis 0, which has 2}}
      %0 = tile.load %in[%i * 32, %j] : !t -> !page
      tile.store %0 at[%i, %j] : !page
    }
  } -> !t
  return %y : !t
}

// -----

!t = tensor<64x64xbf16>
!page = !tile.pages<bf16>
!dst = !tile.dst<f32>

func.func @race(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 2) {
      %0 = tile.load %in[%i, %j] : !t -> !page
      // expected-error @+1 {{several cores would write one tile}}
      tile.store %0 at[0, %j] : !page
    }
  } -> !t
  return %y : !t
}

// -----

!t = tensor<40x40xbf16>
!page = !tile.pages<bf16>
!dst = !tile.dst<f32>

func.func @padding(%x: !t) -> !t {
  %y = tile.program ins(%x : !t) {
  ^bb0(%in: !t):
    tile.parallel (%i < 2, %j < 2) {
      %zero = tile.fill (0.0 : f32) : !dst
      %lhs = tile.load %in[%i, 1] zero columns : !t -> !page
      // expected-error @+1 {{add `zero rows`}}
      %rhs = tile.load %in[1, %j] : !t -> !page
      %0 = tile.product %zero + %lhs * %rhs[0, 0] : !dst, !page, !page
      %1 = tile.pack %0 : !dst -> !page
      tile.store %1 at[%i, %j] : !page
    }
  } -> !t
  return %y : !t
}
