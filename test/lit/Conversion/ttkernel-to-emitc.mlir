// RUN: ttmlir-opt %s --convert-ttkernel-to-emitc | FileCheck %s
// RUN: ttmlir-translate %s --ttkernel-to-cpp | FileCheck %s --check-prefix CPP
// RUN: ttmlir-opt %s --convert-ttkernel-to-emitc --mlir-print-debuginfo \
// RUN:   | ttmlir-translate --ttkernel-to-cpp | FileCheck %s --check-prefix CPP

!in = !ttkernel.cb<cb_in1, 98304, memref<2x!tt.tile<32x32, bf16>, #tt.memory_space<l1>>, 2048, 1>

// CHECK-LABEL: func.func @reader() attributes
// CHECK:         %[[CB:.+]] = "emitc.constant"() <{value = #emitc.opaque<"::tt::CB::c_in1">}>
// CHECK:         %[[COUNT:.+]] = emitc.call_opaque "get_arg_val<uint32_t>"
// CHECK:         emitc.for %{{.*}} to %[[COUNT]]
// CHECK:           call_opaque "cb_reserve_back"(%[[CB]], %{{.*}})

// CPP:      #include "dataflow_api.h"
// CPP:      void kernel_main() {
// CPP-NEXT:   ::tt::CB cb_in1 = ::tt::CB::c_in1;
// CPP-NEXT:   int32_t count = get_arg_val<uint32_t>(0);
// CPP-NEXT:   for (int32_t tile = 0; tile < count; tile += 1) {
// CPP-NEXT:     cb_reserve_back(cb_in1, 1);
// CPP-NEXT:     int32_t tile2 = get_write_ptr(cb_in1);
// CPP-NEXT:     volatile tt_l1_ptr uint16_t *const words = reinterpret_cast<volatile tt_l1_ptr uint16_t *>(tile2);
// CPP-NEXT:     words[1] = tile;
func.func @reader(%cb: !in) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = ttkernel.get_arg_val(%zero) {ttkernel.name = "count"} : (i32) -> i32
  scf.for %tile = %zero to %count step %one : i32 {
    ttkernel.cb_reserve_back(%cb, %one) : (!in, i32) -> ()
    // A name that is already in scope gets a number.
    %address = ttkernel.get_write_ptr(%cb) {ttkernel.name = "tile"} : (!in) -> i32
    %words = ttkernel.l1_pointer %address {ttkernel.name = "words"} : !ttkernel.l1_addr_ptr<16>
    ttkernel.store_to_l1 %tile, %words[%one] : !ttkernel.l1_addr_ptr<16>
  } {ttkernel.name = "tile"}
  ttkernel.return
}

// CHECK-LABEL: func.func @compute() attributes
// CHECK:         call_opaque "exp_tile"
// CHECK:         call_opaque "tw::exp_tile<tw::BF16>"
// CHECK:         call_opaque "tw::typecast_tile<tw::F32, tw::I32>"

// CPP:      #include "compute_kernel_api/eltwise_unary/exp.h"
// CPP-NEXT: #include "tilewright/sfpu.h"
// CPP:      namespace NAMESPACE {
// CPP:      void MAIN { kernel_main(); }
func.func @compute() {
  %slot = arith.constant 0 : i32
  ttkernel.exp_tile(%slot) : (i32) -> ()
  ttkernel.exp_tile(%slot) {precise = "BF16"} : (i32) -> ()
  ttkernel.library_call "typecast_tile" ["F32", "I32"](%slot)
  ttkernel.return
}
