// Locations say where an op came from, and change nothing else.
// DEFINE: %{model} = %{root}/examples/transformer_block.mlir
// DEFINE: %{kernels} = ttmlir-translate --ttkernel-to-cpp
// RUN: ttmlir-opt %{model} --ttir-to-ttmetal-pipeline | %{kernels} | grep -v '^//' > %t.with
// RUN: ttmlir-opt %{model} --strip-debuginfo --ttir-to-ttmetal-pipeline | %{kernels} | grep -v '^//' > %t.without
// RUN: diff %t.with %t.without
// RUN: ttmlir-opt %{model} --ttir-to-ttmetal-pipeline=enable-fusion=false | %{kernels} | grep -v '^//' > %t.with
// RUN: ttmlir-opt %{model} --strip-debuginfo --ttir-to-ttmetal-pipeline=enable-fusion=false | %{kernels} | grep -v '^//' > %t.without
// RUN: diff %t.with %t.without
