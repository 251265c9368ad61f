// RUN: ttmlir-opt --split-input-file %s | FileCheck %s
// RUN: ttmlir-opt --split-input-file %s | ttmlir-opt --split-input-file | FileCheck %s
// RUN: ttmlir-opt --split-input-file --mlir-print-op-generic %s | ttmlir-opt --split-input-file --pass-pipeline='builtin.module(symbol-dce)' | FileCheck %s

#any = #tt.operand_constraint<dram|l1|scalar|tile|any_device|any_device_tile>

// CHECK-LABEL: func.func @destinations
// CHECK-SAME:    (%[[X:.+]]: tensor<4xf32>)
// CHECK-NEXT:    %[[EXP:.+]] = ttir.exp %[[X]] {ttir.should_hoist} : tensor<4xf32>
// CHECK-NEXT:    %[[POW:.+]] = ttir.pow %[[EXP]], %[[X]] : tensor<4xf32>
// CHECK-NEXT:    return %[[POW]]
func.func @destinations(%x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %0 = "ttir.exp"(%x, %empty) <{operandSegmentSizes = array<i32: 1, 1>, operand_constraints = [#any, #any]}> {should_hoist} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %1 = "ttir.power"(%0, %x, %0) <{operandSegmentSizes = array<i32: 2, 1>}> : (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func.func @empty_operand_is_not_a_destination
// CHECK:         %[[ZEROS:.+]] = ttir.empty : tensor<4xf32>
// CHECK-NEXT:    ttir.add %{{.*}}, %[[ZEROS]]
func.func @empty_operand_is_not_a_destination(%x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %0 = "ttir.add"(%x, %empty) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func.func @reduction_habits
// CHECK:         %[[SUM:.+]] = ttir.sum {{.*}} -> tensor<64x1xf32>
// CHECK-NEXT:    ttir.pad %[[SUM]] {padding = array<i64: 0, 0, 0, 31>, {{.*}} -> tensor<64x32xf32>
// CHECK-NEXT:    ttir.max {{.*}} keep_dim = false} {{.*}} -> tensor<64xf32>
func.func @reduction_habits(%x: tensor<64x96xf32>) -> (tensor<64x32xf32>, tensor<64xf32>) {
  %wide = tensor.empty() : tensor<64x32xf32>
  %0 = "ttir.sum"(%x, %wide) <{dim_arg = [-1 : i32], keep_dim = true}> : (tensor<64x96xf32>, tensor<64x32xf32>) -> tensor<64x32xf32>
  %dropped = tensor.empty() : tensor<64xf32>
  %1 = "ttir.max"(%x, %dropped) <{dim_arg = [1 : i32], keep_dim = true}> : (tensor<64x96xf32>, tensor<64xf32>) -> tensor<64xf32>
  return %0, %1 : tensor<64x32xf32>, tensor<64xf32>
}

// CHECK-LABEL: func.func @to_layout
// CHECK-NEXT:    ttir.to_layout %{{[^,]*}} : tensor<4xf32>
func.func @to_layout(%x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = ttir.empty() : tensor<4xf32>
  %0 = ttir.to_layout %x, %empty : tensor<4xf32> into tensor<4xf32> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// CHECK:      module @model {
// CHECK-NEXT:   func.func @main(%[[CACHE:[^:]+]]: tensor<1x1x8x4xbf16> {ttcore.argument_type = #tt.argument_type<input>, ttir.mutated, ttir.name = "keys"},
// CHECK-NEXT:     %[[BEFORE:.+]] = ttir.neg %[[CACHE]]
// CHECK-NEXT:     %[[AFTER:.+]] = ttir.fill_cache %[[CACHE]], %{{.*}}tt.math_fidelity = "lofi"
// CHECK-NEXT:     return %[[BEFORE]], %[[AFTER]]
// CHECK-NOT:    func.func
!cache = tensor<1x1x8x4xbf16>
!tokens = tensor<1x1x2x4xbf16>
module @model attributes {mhlo.is_dynamic = false, ttcore.meshes = #ttcore.meshes<[<"mesh" = 1x1>]>} {
  ttcore.device_module {
    builtin.module @model {
      func.func @main(%cache: !cache {ttcore.argument_type = #ttcore.argument_type<input>, ttcore.local_shape = #ttcore<local_shape local_shape = !cache>, ttcore.shard_status = #ttcore.shard_status<unsharded>, ttir.name = "keys"}, %new: !tokens) -> (!cache, !cache) {
        %before = "ttir.neg"(%cache) : (!cache) -> !cache
        call @store(%cache, %new) {tt.math_fidelity = "lofi"} : (!cache, !tokens) -> ()
        return %before, %cache : !cache, !cache
      }
      func.func private @store(%cache: !cache, %new: !tokens) {
        "ttir.fill_cache"(%cache, %new) <{batch_offset = 0 : i32}> : (!cache, !tokens) -> ()
        return
      }
    }
  }
}
