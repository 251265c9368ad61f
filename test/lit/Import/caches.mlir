// RUN: ttmlir-opt %s --verify-diagnostics

!cache = tensor<1x1x8x4xf32>
!new = tensor<1x1x2x4xf32>

func.func @kept(%cache: !cache, %new: !new) -> !cache {
  "ttir.fill_cache"(%cache, %new) <{batch_offset = 0}> : (!cache, !new) -> ()
  "ttir.fill_cache"(%cache, %new) <{batch_offset = 0}> : (!cache, !new) -> ()
  return %cache : !cache
}

func.func @lost(%cache: !cache, %new: !new) -> !cache {
  // expected-warning @+1 {{return the cache to keep it}}
  "ttir.fill_cache"(%cache, %new) <{batch_offset = 0}> : (!cache, !new) -> ()
  %0 = ttir.exp %cache : !cache
  return %0 : !cache
}
