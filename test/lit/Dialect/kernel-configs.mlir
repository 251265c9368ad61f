// RUN: ttmlir-opt %s | ttmlir-opt | FileCheck %s

// CHECK-LABEL: func.func private @configs
func.func private @configs() attributes {
  // CHECK-SAME: a = #ttkernel.noc_config<noc1>
  a = #ttkernel.noc_config<noc1>,
  // CHECK-SAME: b = #ttkernel.ethernet_config<receiver, noc0>
  b = #ttkernel.ethernet_config<receiver, noc0>,
  // CHECK-SAME: c = #ttkernel.tensix_config<hifi4, false, false, [default]>
  c = #ttkernel.tensix_config<hifi4, false, false, [default]>,
  // CHECK-SAME: d = #ttkernel.tensix_config<lofi, true, true, [default, unpack_to_dest_fp32]>
  d = #ttkernel.tensix_config<lofi, true, true, [default, unpack_to_dest_fp32]>,
  // The oldest form has one flag for all buffers.
  // CHECK-SAME: e = #ttkernel.tensix_config<hifi2, false, false, []>
  e = #ttkernel.tensix_config<hifi2, false, false, false>
}
