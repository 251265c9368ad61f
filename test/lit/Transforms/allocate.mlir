// RUN: ttmlir-opt %s --ttir-decompose --ttir-optimize --ttir-allocate --split-input-file --verify-diagnostics | FileCheck %s

!x = tensor<4096x4096xf32>
!small = tensor<64x64xf32>

// Each tensor takes 1,366 pages of a bank. The third reuses the first's space.
// CHECK-LABEL: func.func @reuses_dead_buffers
// CHECK:         %[[FIRST:.+]] = "ttmetal.alloc"() <{address = 0 : i64, memory_space = #dram, size = 5595136 : i64}>
// CHECK:         "ttmetal.alloc"() <{address = 5595136 : i64
// CHECK:         "ttmetal.dealloc"(%[[FIRST]])
// CHECK-NEXT:    "ttmetal.alloc"() <{address = 0 : i64
func.func @reuses_dead_buffers(%x: !x) -> !x {
  %0 = "ttir.exp"(%x) : (!x) -> !x
  %1 = "ttir.log"(%0) : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: func.func @keeps_intermediates_in_l1
// CHECK:         %[[BUFFER:.+]] = "ttmetal.alloc"() <{address = 1495040 : i64, memory_space = #l1
// CHECK-NEXT:    tt.region {{.*}} outs(%[[BUFFER]] :
// CHECK:           ttir.exp
func.func @keeps_intermediates_in_l1(%x: !small) -> !small {
  %0 = "ttir.exp"(%x) : (!small) -> !small
  %1 = "ttir.log"(%0) : (!small) -> !small
  return %1 : !small
}

// CHECK-LABEL: func.func @parameters_go_first
// CHECK:         "ttmetal.host_write"(%arg1,
// CHECK-NEXT:    "ttmetal.alloc"() {{.*}} persistent
// CHECK:           ttir.exp
// CHECK:         "ttmetal.end_init"
// CHECK:         "ttmetal.host_write"(%arg0,
func.func @parameters_go_first(%x: !small, %w: !small {ttcore.argument_type = #ttcore.argument_type<parameter>}) -> !small {
  %0 = "ttir.neg"(%x) : (!small) -> !small
  %1 = "ttir.exp"(%w) : (!small) -> !small
  %2 = "ttir.add"(%0, %1) : (!small, !small) -> !small
  return %2 : !small
}

// CHECK-LABEL: func.func @free_reshape
// CHECK-NOT:     tt.region
// CHECK:         "ttmetal.view"
// CHECK-NEXT:    "ttmetal.host_read"
func.func @free_reshape(%x: !small) -> tensor<2x32x64xf32> {
  %0 = "ttir.reshape"(%x) <{shape = [2 : i32, 32 : i32, 64 : i32]}> : (!small) -> tensor<2x32x64xf32>
  return %0 : tensor<2x32x64xf32>
}

// -----

!huge = tensor<40960x40960xf32>

// expected-note @+1 {{this 'tensor<40960x40960xf32>' takes 559243264 bytes}}
func.func @more_than_dram_holds(%x: !huge) -> !huge {
  // expected-error @+2 {{the tensors that are live here need 1118486528 bytes of each DRAM bank, which has 1073741792}}
  // expected-note @+1 {{takes 559243264 bytes}}
  %0 = "ttir.exp"(%x) : (!huge) -> !huge
  return %0 : !huge
}
