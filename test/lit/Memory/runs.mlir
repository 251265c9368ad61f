// RUN: ttmlir-opt %s --ttcore-register-device --ttir-allocate --mlir-print-local-scope | FileCheck %s

!x = tensor<4000x64xbf16>
!w = tensor<64x64xbf16>

// 125 rows of two tiles, which both products take in order.
// CHECK-LABEL: func.func @each_core_holds_its_rows
// CHECK:         ttmetal.alloc size 8192 {{.*}} interleaved in runs of 4>
func.func @each_core_holds_its_rows(%x: !x, %w: !w) -> !x {
  %0 = "ttir.matmul"(%x, %w) : (!x, !w) -> !x
  %1 = "ttir.matmul"(%0, %w) : (!x, !w) -> !x
  return %1 : !x
}

// CHECK-LABEL: func.func @what_all_cores_read_at_once_is_spread
// CHECK:         ttmetal.alloc size 8192 {{.*}}l1>>, interleaved>
func.func @what_all_cores_read_at_once_is_spread(%x: !x, %w: !w, %y: tensor<64x4000xbf16>) -> !w {
  %0 = "ttir.matmul"(%x, %w) : (!x, !w) -> !x
  %1 = "ttir.matmul"(%y, %0) : (tensor<64x4000xbf16>, !x) -> !w
  return %1 : !w
}
