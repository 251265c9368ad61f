// Every stage prints IR from which the next carries on, to a right result.
// DEFINE: %{opt} = ttmlir-opt --mlir-print-debuginfo
// DEFINE: %{model} = %{root}/examples/mnist.mlir
// RUN: %{opt} %{model} --ttir-record-source \
// RUN:   | %{opt} --ttcore-register-device --ttcore-mark-functions-as-forward \
// RUN:   | %{opt} --ttir-decompose | %{opt} --ttir-describe-inputs --ttir-grade-products \
// RUN:   | %{opt} --ttir-place --cse | %{opt} --ttir-optimize --cse \
// RUN:   | %{opt} --ttir-fuse | %{opt} --ttir-outline-initializers \
// RUN:   | %{opt} --convert-core-to-tile | %{opt} --tile-update-in-place \
// RUN:   | %{opt} --ttmetal-choose-layouts | %{opt} --ttmetal-insert-transfers \
// RUN:   | %{opt} --ttmetal-deallocate | %{opt} --ttmetal-place-buffers \
// RUN:   | %{opt} --tile-block | %{opt} --tile-assign-dst | %{opt} --tile-assign-buffers \
// RUN:   | %{opt} --tile-synchronize | %{opt} --convert-tile-to-ttmetal \
// RUN:   | %{opt} | ttmlir-translate --ttmetal-to-flatbuffer > %t.ttm
// RUN: ttrt run %t.ttm --enable-golden --kernel-source-dir %t.kernels --result-file %t.json

// Compiling is deterministic.
// RUN: ttmlir-compile %{root}/examples/transformer_block.mlir -o %t.first.ttm
// RUN: ttmlir-compile %{root}/examples/transformer_block.mlir -o %t.second.ttm
// RUN: cmp %t.first.ttm %t.second.ttm
