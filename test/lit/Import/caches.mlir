// RUN: ttmlir-opt %s | FileCheck %s

!cache = tensor<1x1x8x4xf32>
!new = tensor<1x1x2x4xf32>

// CHECK-LABEL: func.func @kept
// CHECK-NOT:     ttir.updates
func.func @kept(%cache: !cache, %new: !new) -> !cache {
  "ttir.fill_cache"(%cache, %new) <{batch_offset = 0}> : (!cache, !new) -> ()
  "ttir.fill_cache"(%cache, %new) <{batch_offset = 0}> : (!cache, !new) -> ()
  return %cache : !cache
}

// CHECK-LABEL: func.func @in_place
// CHECK-SAME:    {ttir.updates = 0 : i32}
// CHECK-NEXT:    %[[CACHE:.*]] = ttir.fill_cache
// CHECK-NEXT:    %[[EXP:.*]] = ttir.exp %[[CACHE]]
// CHECK-NEXT:    return %[[EXP]], %[[CACHE]]
func.func @in_place(%cache: !cache, %new: !new) -> !cache {
  "ttir.fill_cache"(%cache, %new) <{batch_offset = 0}> : (!cache, !new) -> ()
  %0 = ttir.exp %cache : !cache
  return %0 : !cache
}
