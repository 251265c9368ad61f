// The source of the stored binaries: a parameter, a constant, a matmul, a
// reduction, data movement and an op on the CPU.
func.func @main(%x: tensor<40x70xf32>,
                %w: tensor<70x70xf32> {ttcore.argument_type = #ttcore.argument_type<parameter>})
    -> tensor<70x40xf32> {
  %scale = "ttir.constant"() <{value = dense<0.125> : tensor<40x70xf32>}> : () -> tensor<40x70xf32>
  %0 = "ttir.matmul"(%x, %w) : (tensor<40x70xf32>, tensor<70x70xf32>) -> tensor<40x70xf32>
  %1 = "ttir.multiply"(%0, %scale) {should_hoist} : (tensor<40x70xf32>, tensor<40x70xf32>) -> tensor<40x70xf32>
  %2 = "ttir.softmax"(%1) <{dimension = 1 : si32}> : (tensor<40x70xf32>) -> tensor<40x70xf32>
  %3 = "ttir.permute"(%2) <{permutation = array<i64: 1, 0>}> : (tensor<40x70xf32>) -> tensor<70x40xf32>
  return %3 : tensor<70x40xf32>
}
