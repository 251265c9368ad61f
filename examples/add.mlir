// One dispatch, which docs/architecture.md follows through the compiler.
func.func @main(%x: tensor<96x64xf32>, %bias: tensor<64xf32>) -> tensor<96x64xf32> {
  %0 = ttir.add %x, %bias : (tensor<96x64xf32>, tensor<64xf32>) -> tensor<96x64xf32>
  return %0 : tensor<96x64xf32>
}
