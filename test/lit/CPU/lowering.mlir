// RUN: ttmlir-opt --ttir-cpu-hoist-transform --convert-ttir-to-linalg %s -o %t.linalg.mlir
// RUN: FileCheck %s --check-prefix=LINALG < %t.linalg.mlir
// RUN: ttmlir-opt --linalg-to-llvm-pipeline %t.linalg.mlir -o %t.llvm.mlir
// RUN: FileCheck %s --check-prefix=LLVM < %t.llvm.mlir
// RUN: ttmlir-translate --llvm-to-dylib %t.llvm.mlir -o %t.so
// RUN: llvm-nm --dynamic --defined-only %t.so | FileCheck %s --check-prefix=EXPORTS --implicit-check-not=' T '
// RUN: not ttmlir-translate --llvm-to-dylib %t.linalg.mlir 2>&1 | FileCheck %s --check-prefix=EARLY

// The device's ops are left alone, and the broadcast becomes an indexing map.
// LINALG:     ttir.neg
// LINALG:     module @cpu_module
// LINALG:     linalg.generic {{.*}} ins(%{{.*}}, %{{.*}} : tensor<8x8xi32>, tensor<8xi32>)
// LINALG:       arith.maxui

// The two elementwise ops are one loop nest, and the one buffer is freed.
// LLVM:       module @cpu_module attributes {llvm.target_triple = "x86_64-unknown-linux-gnu"
// LLVM:       llvm.func @tilewright_hoisted_{{.*}}(%{{[^,]*}}: !llvm.ptr) {
// LLVM:       llvm.func internal @hoisted_
// LLVM-NOT:     llvm.call
// LLVM:         llvm.call @malloc
// LLVM-NOT:     llvm.call
// LLVM:         llvm.call @kernel_0
// LLVM-NOT:     llvm.call
// LLVM:         llvm.call @kernel_1
// LLVM-NOT:     llvm.call
// LLVM:         llvm.call @free
// LLVM-NOT:     llvm.call
// LLVM:         llvm.return

// EXPORTS: T tilewright_hoisted_ttir_maximum_and_more_8x8xui32_8xui32_8x8xui32_func
// EARLY: error: 'func.func' is not in the LLVM dialect

!t = tensor<8x8xui32>
func.func @main(%x: !t, %y: tensor<8xui32>) -> !t {
  %0 = ttir.neg %x : !t
  %1 = ttir.maximum %0, %y {should_hoist} : (!t, tensor<8xui32>) -> !t
  %2 = ttir.square %1 {should_hoist} : !t
  %3 = ttir.reverse %2 {dimensions = [0], should_hoist} : !t
  return %3 : !t
}
