// RUN: ttmlir-opt %s --ttir-to-ttmetal-pipeline | FileCheck %s
// RUN: ttmlir-opt %s --ttir-to-ttmetal-pipeline=fast-math=true | FileCheck %s --check-prefix FAST
// RUN: ttmlir-opt %s --ttir-to-ttmetal-pipeline="math-fidelity=hifi2 fp32-dest-acc=false math-approx=true override-device-shape=2,3" \
// RUN:   | FileCheck %s --check-prefix OPTIONS

// OPTIONS-LABEL: func.func @exp
// OPTIONS:         #ttkernel.tensix_config<hifi2, false, true, []> on <0x0, 2x3>
// OPTIONS:         ttkernel.exp_tile_init
// OPTIONS-NEXT:    ttkernel.exp_tile(%{{.*}}){{$}}

// FAST-LABEL: func.func @exp
// FAST:         #ttkernel.tensix_config<hifi4, false, false, []>
// FAST:         ttkernel.copy_tile(
// FAST-NEXT:    ttkernel.cb_pop_front
// FAST-NEXT:    ttkernel.exp_tile
// FAST-NEXT:    ttkernel.tile_regs_commit
// FAST-NOT:     flag_rows_tile

// Inits stay outside the loop, and bf16 comes and goes with every bit.
// CHECK-LABEL: func.func @exp
func.func @exp(%x: tensor<1024x1024xbf16>) -> tensor<1024x1024xbf16> {
  // CHECK: #tt.source_op<"ttir.exp", "{{.*}}options.mlir:[[@LINE+1]]:8">
  %0 = "ttir.exp"(%x) : (tensor<1024x1024xbf16>) -> tensor<1024x1024xbf16>
  // CHECK:      #ttkernel.tensix_config<hifi4, true, false, []> on <0x0, 8x8>
  // CHECK:      ttkernel.unary_op_init_common
  // CHECK:      ttkernel.copy_bf16_init
  // CHECK:      scf.for
  // CHECK-NEXT:   ttkernel.cb_wait_front
  // CHECK-NEXT:   ttkernel.tile_regs_acquire
  // CHECK-NEXT:   ttkernel.copy_bf16_tile
  // CHECK-NEXT:   ttkernel.cb_pop_front
  // CHECK-NEXT:   ttkernel.exp_tile(%{{.*}}) {precise = "BF16"}
  // CHECK-NEXT:   ttkernel.library_call "encode_bf16_tile"
  // CHECK-NEXT:   ttkernel.tile_regs_commit
  return %0 : tensor<1024x1024xbf16>
}

// f32 goes straight to DST, with all its bits.
// CHECK-LABEL: func.func @sum
// CHECK:         #ttkernel.tensix_config<hifi4, true, false, [unpack_to_dest_fp32
// CHECK:         ttkernel.library_call "mask_tile"
// CHECK:         ttkernel.library_call "reduce_columns_tile" ["F32", "Sum"]
func.func @sum(%x: tensor<64x100xf32>) -> tensor<64x1xf32> {
  %0 = "ttir.sum"(%x) <{dim_arg = [1 : i32], keep_dim = true}> : (tensor<64x100xf32>) -> tensor<64x1xf32>
  return %0 : tensor<64x1xf32>
}

// An op's attributes outrank the options.
// CHECK-LABEL: func.func @matmul
// CHECK:         ttkernel.noc_async_write_multicast
// CHECK:         ttkernel.library_call "flag_rows_tile"
// CHECK:         ttkernel.library_call "flag_columns_tile"
// CHECK:         ttkernel.matmul_block
// CHECK:         ttkernel.noc_async_write_multicast
// OPTIONS-LABEL: func.func @matmul
// OPTIONS:         #ttkernel.tensix_config<lofi, true,
!square = tensor<2048x2048xbf16>
func.func @matmul(%a: !square, %b: !square) -> !square {
  %0 = "ttir.matmul"(%a, %b) {tt.math_fidelity = "lofi", tt.fp32_dest_acc = true} : (!square, !square) -> !square
  return %0 : !square
}

// Aligned runs go over the NoC, with no compute kernel and no element copies.
// CHECK-LABEL: func.func @slice_of_rows
// CHECK-NOT:     {{tensix_config|ttkernel.load_from_l1}}
// CHECK:         {{ return}}
func.func @slice_of_rows(%x: tensor<64x64xbf16>) -> tensor<10x32xbf16> {
  %0 = "ttir.slice_static"(%x) <{begins = [3 : i32, 16 : i32], ends = [13 : i32, 48 : i32], step = [1 : i32, 1 : i32]}>
      : (tensor<64x64xbf16>) -> tensor<10x32xbf16>
  return %0 : tensor<10x32xbf16>
}

// CHECK-LABEL: func.func @transpose
// CHECK-NOT:     ttkernel.load_from_l1
// CHECK:         ttkernel.transpose_wh_tile
func.func @transpose(%x: tensor<40x70xbf16>) -> tensor<70x40xbf16> {
  %0 = "ttir.permute"(%x) <{permutation = array<i64: 1, 0>}> : (tensor<40x70xbf16>) -> tensor<70x40xbf16>
  return %0 : tensor<70x40xbf16>
}
