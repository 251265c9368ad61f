// softmax(q k^T / 8) v in one pass over the keys. Each step rescales what it has
// so far by how much the running maximum grew.
!bf16 = !tile.pages<bf16>
!row = !tile.pages<bf16, 2>
!f32 = !tile.dst<f32>
!queries = tensor<70x64xbf16>
!keys = tensor<150x64xbf16>
!values = tensor<150x32xbf16>

func.func @attention(%q: !queries, %k: !keys, %v: !values) -> tensor<70x32xf32> {
  %y = tile.program ins(%q, %k, %v : !queries, !keys, !values) {
  ^bb0(%queries: !queries, %keys: !keys, %values: !values):
    tile.parallel (%i < 3) {
      %query = tile.collect (%d < 2) -> !row {
        %0 = tile.load %queries[%i, %d] : !queries -> !bf16
        tile.yield %0 : !bf16
      }
      %zero = tile.fill (0.0 : f32) : !f32
      %lowest = tile.fill (0xFF800000 : f32) : !f32
      %scale = tile.fill (0.125 : f32) : !f32
      %max, %sum, %out = tile.for (%j < 5)
          carry(%max0 = %lowest, %sum0 = %zero, %out0 = %zero) -> (!f32, !f32, !f32) {
        %dots = tile.for (%d < 2) carry(%so_far = %zero) -> !f32 {
          %key = tile.load %keys[%j, %d] : !keys -> !bf16
          %0 = tile.product %so_far + %query * %key[%d, 0] transposed : !f32, !row, !bf16
          tile.yield %0 : !f32
        }
        %scaled = tile.apply multiply %dots, %scale : !f32
        %logits = tile.mask %scaled at[%i, %j] of [70, 150] with (0xFF800000 : f32) : !f32

        %peak = tile.reduce maximum %logits over columns : !f32
        %max1 = tile.apply maximum %max0, %peak : !f32
        %growth = tile.apply subtract %max0, %max1 : !f32
        %decay = tile.apply exp %growth : !f32
        %shifted = tile.apply subtract %logits, %max1 : !f32
        %weights = tile.apply exp %shifted : !f32

        %total = tile.reduce add %weights over columns : !f32
        %kept = tile.apply multiply %sum0, %decay : !f32
        %sum1 = tile.apply add %kept, %total : !f32

        %packed = tile.pack %weights : !f32 -> !bf16
        %value = tile.load %values[%j, 0] zero rows : !values -> !bf16
        %faded = tile.apply multiply %out0, %decay : !f32
        %out1 = tile.product %faded + %packed * %value[0, 0] : !f32, !bf16, !bf16
        tile.yield %max1, %sum1, %out1 : !f32, !f32, !f32
      }
      %mean = tile.apply div %out, %sum : !f32
      %result = tile.pack %mean : !f32 -> !tile.pages<f32>
      tile.store %result at[%i, 0] : !tile.pages<f32>
    }
  } -> tensor<70x32xf32>
  return %y : tensor<70x32xf32>
}
