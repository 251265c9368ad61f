// Two dispatches to practise debugging on. See docs/debugging.md.

func.func @multiply(%a: tensor<64x64xbf16>, %b: tensor<64x64xbf16>)
    -> (tensor<64x64xbf16>, tensor<64xbf16>) {
  %product = "ttir.multiply"(%a, %b) : (tensor<64x64xbf16>, tensor<64x64xbf16>) -> tensor<64x64xbf16>
  %sums = "ttir.sum"(%a) <{dim_arg = [0 : i32], keep_dim = false}> : (tensor<64x64xbf16>) -> tensor<64xbf16>
  return %product, %sums : tensor<64x64xbf16>, tensor<64xbf16>
}
