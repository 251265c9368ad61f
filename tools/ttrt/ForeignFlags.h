#pragma once

namespace tilewright::ttrt {

/// A flag of tt-mlir's ttrt that we do not have.
struct ForeignFlag {
  const char *name;
  bool takesValue;
  /// Why it is refused. Null for one that cannot change a result here.
  const char *refusal = nullptr;
};

inline constexpr ForeignFlag kForeignFlags[] = {
    {"--benchmark", false},
    {"--blocking-cq", false},
    {"--disable-blackhole-workarounds", false},
    {"--disable-device-address-validation", false},
    {"--disable-eth-dispatch", false},
    {"--disable-maxpool2d-preshard", false},
    {"--disable-read-update-index-for-kv-cache", false},
    {"--disable-swap-binary-operands", false},
    {"--disable-ttrt-callbacks", false},
    {"--dump-device-rate", true},
    {"--enable-async-ttnn", false},
    {"--enable-perf-trace", false},
    {"--enable-program-cache", false},
    {"--fabric-config", true},
    {"--golden-diff-topk", true},
    {"--host-only", false},
    {"--ignore-version", false},
    {"--memory-log-level", true},
    {"--port", true},
    {"--print-input-output-tensors", false},
    {"--trace-region-size", true},
    {"--use-loc-for-kernel-name", false},
    {"--atol-allclose", true, "use --atol"},
    {"--debugger", false, "use --gdb, or --save-intermediates"},
    {"--dirty-tensor-schedule", true, "inputs do not change between loops"},
    {"--emitc", false, "there is no EmitC library to compare with"},
    {"--filter", true, "there is no Tracy profile to filter"},
    {"--ones-density", true, "pass such inputs with --input"},
    {"--read-file", true, "use --save-artifacts, or redirect the output"},
    {"--rtol-allclose", true, "use --rtol"},
};

} // namespace tilewright::ttrt
