// A Llama-style decoder block that takes one token for each of two users.
//
// It returns the new hidden state, and its key and value caches, which hold 40 positions.
//
// Generated from test/harness/models.py.

func.func @transformer_block(
    %hidden: tensor<2x64xbf16> {ttir.name = "hidden"},
    %position: tensor<1xi32> {ttir.name = "position"},
    %attention_norm_weight: tensor<64xbf16> {ttir.name = "attention_norm_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %query_weight: tensor<64x64xbf16> {ttir.name = "query_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %key_weight: tensor<64x64xbf16> {ttir.name = "key_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %key_cache: tensor<2x4x40x16xbf16> {ttir.name = "key_cache"},
    %value_weight: tensor<64x64xbf16> {ttir.name = "value_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %value_cache: tensor<2x4x40x16xbf16> {ttir.name = "value_cache"},
    %attention_weight: tensor<64x64xbf16> {ttir.name = "attention_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %mlp_norm_weight: tensor<64xbf16> {ttir.name = "mlp_norm_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %gate_weight: tensor<64x96xbf16> {ttir.name = "gate_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %up_weight: tensor<64x96xbf16> {ttir.name = "up_weight", ttcore.argument_type = #ttcore.argument_type<parameter>},
    %down_weight: tensor<96x64xbf16> {ttir.name = "down_weight", ttcore.argument_type = #ttcore.argument_type<parameter>}
) -> (tensor<2x64xbf16>, tensor<2x4x40x16xbf16>, tensor<2x4x40x16xbf16>) {
  // The angles of the rotary embedding
  %v0 = "ttir.constant"() <{value = dense<"0x0000803f3333333f48e1fa3eb29daf3ec6dc753e8b1a2c3ef5f1f03d5fa9a83d0000803f3333333f48e1fa3eb29daf3ec6dc753e8b1a2c3ef5f1f03d5fa9a83d"> : tensor<16xf32>}> : () -> tensor<16xf32>
  %v1 = "ttir.typecast"(%position) : (tensor<1xi32>) -> tensor<1xf32>
  %angles = "ttir.multiply"(%v1, %v0) : (tensor<1xf32>, tensor<16xf32>) -> tensor<16xf32>
  %v3 = "ttir.cos"(%angles) : (tensor<16xf32>) -> tensor<16xf32>
  %cos = "ttir.typecast"(%v3) : (tensor<16xf32>) -> tensor<16xbf16>
  %v5 = "ttir.sin"(%angles) : (tensor<16xf32>) -> tensor<16xf32>
  %sin = "ttir.typecast"(%v5) : (tensor<16xf32>) -> tensor<16xbf16>

  // Queries, keys and values
  %attention_norm = "ttir.rms_norm"(%hidden, %attention_norm_weight) <{epsilon = 1.00000000e-05 : f32, normalized_shape = array<i64: 64>, operandSegmentSizes = array<i32: 1, 1, 0>}> : (tensor<2x64xbf16>, tensor<64xbf16>) -> tensor<2x64xbf16>
  %query = "ttir.matmul"(%attention_norm, %query_weight) : (tensor<2x64xbf16>, tensor<64x64xbf16>) -> tensor<2x64xbf16>
  %v9 = "ttir.reshape"(%query) <{shape = [2 : i32, 4 : i32, 1 : i32, 16 : i32]}> : (tensor<2x64xbf16>) -> tensor<2x4x1x16xbf16>
  %v10 = "ttir.index"(%v9) <{begin = 0 : i32, dim = 3 : i32, end = 8 : i32, step = 1 : i32}> : (tensor<2x4x1x16xbf16>) -> tensor<2x4x1x8xbf16>
  %v11 = "ttir.index"(%v9) <{begin = 8 : i32, dim = 3 : i32, end = 16 : i32, step = 1 : i32}> : (tensor<2x4x1x16xbf16>) -> tensor<2x4x1x8xbf16>
  %v12 = "ttir.neg"(%v11) : (tensor<2x4x1x8xbf16>) -> tensor<2x4x1x8xbf16>
  %v13 = "ttir.concat"(%v12, %v10) <{dim = 3 : si32}> : (tensor<2x4x1x8xbf16>, tensor<2x4x1x8xbf16>) -> tensor<2x4x1x16xbf16>
  %v14 = "ttir.multiply"(%v9, %cos) : (tensor<2x4x1x16xbf16>, tensor<16xbf16>) -> tensor<2x4x1x16xbf16>
  %v15 = "ttir.multiply"(%v13, %sin) : (tensor<2x4x1x16xbf16>, tensor<16xbf16>) -> tensor<2x4x1x16xbf16>
  %v16 = "ttir.add"(%v14, %v15) : (tensor<2x4x1x16xbf16>, tensor<2x4x1x16xbf16>) -> tensor<2x4x1x16xbf16>
  %key = "ttir.matmul"(%attention_norm, %key_weight) : (tensor<2x64xbf16>, tensor<64x64xbf16>) -> tensor<2x64xbf16>
  %v18 = "ttir.reshape"(%key) <{shape = [2 : i32, 4 : i32, 1 : i32, 16 : i32]}> : (tensor<2x64xbf16>) -> tensor<2x4x1x16xbf16>
  %v19 = "ttir.index"(%v18) <{begin = 0 : i32, dim = 3 : i32, end = 8 : i32, step = 1 : i32}> : (tensor<2x4x1x16xbf16>) -> tensor<2x4x1x8xbf16>
  %v20 = "ttir.index"(%v18) <{begin = 8 : i32, dim = 3 : i32, end = 16 : i32, step = 1 : i32}> : (tensor<2x4x1x16xbf16>) -> tensor<2x4x1x8xbf16>
  %v21 = "ttir.neg"(%v20) : (tensor<2x4x1x8xbf16>) -> tensor<2x4x1x8xbf16>
  %v22 = "ttir.concat"(%v21, %v19) <{dim = 3 : si32}> : (tensor<2x4x1x8xbf16>, tensor<2x4x1x8xbf16>) -> tensor<2x4x1x16xbf16>
  %v23 = "ttir.multiply"(%v18, %cos) : (tensor<2x4x1x16xbf16>, tensor<16xbf16>) -> tensor<2x4x1x16xbf16>
  %v24 = "ttir.multiply"(%v22, %sin) : (tensor<2x4x1x16xbf16>, tensor<16xbf16>) -> tensor<2x4x1x16xbf16>
  %v25 = "ttir.add"(%v23, %v24) : (tensor<2x4x1x16xbf16>, tensor<2x4x1x16xbf16>) -> tensor<2x4x1x16xbf16>
  %v26 = "ttir.permute"(%v25) <{permutation = array<i64: 2, 1, 0, 3>}> : (tensor<2x4x1x16xbf16>) -> tensor<1x4x2x16xbf16>
  "ttir.update_cache"(%key_cache, %v26, %position) <{batch_offset = 0 : i32}> : (tensor<2x4x40x16xbf16>, tensor<1x4x2x16xbf16>, tensor<1xi32>) -> ()
  %value = "ttir.matmul"(%attention_norm, %value_weight) : (tensor<2x64xbf16>, tensor<64x64xbf16>) -> tensor<2x64xbf16>
  %v29 = "ttir.reshape"(%value) <{shape = [2 : i32, 4 : i32, 1 : i32, 16 : i32]}> : (tensor<2x64xbf16>) -> tensor<2x4x1x16xbf16>
  %v30 = "ttir.permute"(%v29) <{permutation = array<i64: 2, 1, 0, 3>}> : (tensor<2x4x1x16xbf16>) -> tensor<1x4x2x16xbf16>
  "ttir.update_cache"(%value_cache, %v30, %position) <{batch_offset = 0 : i32}> : (tensor<2x4x40x16xbf16>, tensor<1x4x2x16xbf16>, tensor<1xi32>) -> ()

  // Attention to every position up to this one
  %v32 = "ttir.matmul"(%v16, %key_cache) <{transpose_b = true}> : (tensor<2x4x1x16xbf16>, tensor<2x4x40x16xbf16>) -> tensor<2x4x1x40xbf16>
  %v33 = "ttir.constant"() <{value = dense<2.50000000e-01> : tensor<bf16>}> : () -> tensor<bf16>
  %scores = "ttir.multiply"(%v32, %v33) : (tensor<2x4x1x40xbf16>, tensor<bf16>) -> tensor<2x4x1x40xbf16>
  %v35 = "ttir.arange"() <{arange_dimension = 0 : i64, end = 40 : si64, start = 0 : si64, step = 1 : si64}> : () -> tensor<40xi32>
  %v36 = "ttir.le"(%v35, %position) : (tensor<40xi32>, tensor<1xi32>) -> tensor<40xi1>
  %v37 = "ttir.constant"() <{value = dense<"0x80ff"> : tensor<bf16>}> : () -> tensor<bf16>
  %v38 = "ttir.where"(%v36, %scores, %v37) : (tensor<40xi1>, tensor<2x4x1x40xbf16>, tensor<bf16>) -> tensor<2x4x1x40xbf16>
  %v39 = "ttir.softmax"(%v38) <{dimension = 3 : si32}> : (tensor<2x4x1x40xbf16>) -> tensor<2x4x1x40xbf16>
  %v40 = "ttir.matmul"(%v39, %value_cache) : (tensor<2x4x1x40xbf16>, tensor<2x4x40x16xbf16>) -> tensor<2x4x1x16xbf16>
  %v41 = "ttir.reshape"(%v40) <{shape = [2 : i32, 64 : i32]}> : (tensor<2x4x1x16xbf16>) -> tensor<2x64xbf16>
  %attention = "ttir.matmul"(%v41, %attention_weight) : (tensor<2x64xbf16>, tensor<64x64xbf16>) -> tensor<2x64xbf16>
  %v43 = "ttir.add"(%hidden, %attention) : (tensor<2x64xbf16>, tensor<2x64xbf16>) -> tensor<2x64xbf16>

  // Gated feed-forward network
  %mlp_norm = "ttir.rms_norm"(%v43, %mlp_norm_weight) <{epsilon = 1.00000000e-05 : f32, normalized_shape = array<i64: 64>, operandSegmentSizes = array<i32: 1, 1, 0>}> : (tensor<2x64xbf16>, tensor<64xbf16>) -> tensor<2x64xbf16>
  %gate = "ttir.matmul"(%mlp_norm, %gate_weight) : (tensor<2x64xbf16>, tensor<64x96xbf16>) -> tensor<2x96xbf16>
  %v46 = "ttir.silu"(%gate) : (tensor<2x96xbf16>) -> tensor<2x96xbf16>
  %up = "ttir.matmul"(%mlp_norm, %up_weight) : (tensor<2x64xbf16>, tensor<64x96xbf16>) -> tensor<2x96xbf16>
  %v48 = "ttir.multiply"(%v46, %up) : (tensor<2x96xbf16>, tensor<2x96xbf16>) -> tensor<2x96xbf16>
  %down = "ttir.matmul"(%v48, %down_weight) : (tensor<2x96xbf16>, tensor<96x64xbf16>) -> tensor<2x64xbf16>
  %output = "ttir.add"(%v43, %down) : (tensor<2x64xbf16>, tensor<2x64xbf16>) -> tensor<2x64xbf16>
  return %output, %key_cache, %value_cache : tensor<2x64xbf16>, tensor<2x4x40x16xbf16>, tensor<2x4x40x16xbf16>
}
