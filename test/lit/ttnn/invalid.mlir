// RUN: ttmlir-opt %s --split-input-file --verify-diagnostics

!t = tensor<4x8xf32, #ttnn.ttnn_layout<tile, dram>>
func.func @shape_rules_are_shared(%x: !t) {
  // expected-error @+2 {{'ttir.matmul' op}}
  // expected-error @+1 {{'ttnn.matmul' op breaks that rule, which it shares with 'ttir.matmul'}}
  %0 = "ttnn.matmul"(%x, %x) : (!t, !t) -> !t
  return
}

// -----

!host = tensor<4x8xf32, #ttnn.ttnn_layout<tile, system_memory>>
func.func @operand_on_the_host(%x: !host) {
  // expected-error @+1 {{operand #0 must be in tiles in DRAM}}
  %0 = "ttnn.exp"(%x) : (!host) -> !host
  return
}

// -----

!t = tensor<4x8xf32, #ttnn.ttnn_layout<tile, dram>>
func.func @config_where_none_is_taken(%x: !t) {
  // expected-error @+1 {{has an unknown attribute "compute_config"}}
  %0 = "ttnn.exp"(%x) {compute_config = #ttnn.device_compute_kernel_config<math_fidelity = lofi>} : (!t) -> !t
  return
}

// -----

!t = tensor<4x8xf32, #ttnn.ttnn_layout<tile, dram>>
func.func @attribute_of_the_wrong_kind(%x: !t) {
  // expected-error @+2 {{attribute 'dimension' failed to satisfy constraint}}
  // expected-error @+1 {{breaks that rule}}
  %0 = "ttnn.softmax"(%x) {dimension = "last"} : (!t) -> !t
  return
}

// -----

!t = tensor<4x8xf32, #ttnn.ttnn_layout<tile, dram>>
func.func @use_after_free(%x: !t) {
  // expected-error @+1 {{frees a tensor that is in use}}
  "ttnn.deallocate"(%x) : (!t) -> ()
  // expected-note @+1 {{it is used again here}}
  %0 = "ttnn.exp"(%x) : (!t) -> !t
  return
}

// -----

!t = tensor<4x8xf32, #ttnn.ttnn_layout<tile, dram>>
func.func @a_transfer_keeps_the_layout(%x: !t) {
  // expected-error @+1 {{all of {input, result} have same layout}}
  %0 = "ttnn.from_device"(%x) : (!t) -> tensor<4x8xf32, #ttnn.ttnn_layout<row_major, system_memory>>
  return
}

// -----

!t = tensor<4x8xf32, #ttnn.ttnn_layout<tile, dram>>
func.func @generic_names_its_op(%x: !t) {
  // expected-error @+1 {{needs an attribute 'op' that names a TTIR op}}
  %0 = "ttnn.generic"(%x) {op = "func.return"} : (!t) -> !t
  return
}
