// The vendor's hand-tuned matmul results on an 8x8 Wormhole, with tracing on:
// tech_reports/GEMM_FLOPS of tenstorrent/tt-metal, at commit a950cbd0.
#pragma once

#include "runtime/devices/simulator/perf/Estimate.h"

namespace tilewright::perf {

struct PublishedRow {
  /// In tiles.
  uint32_t m, k, n;
  std::string_view format;
  uint32_t tileBytes;
  fb::MathFidelity fidelity;
  /// The left operand and the result are in L1. The right is always in DRAM.
  bool sharded;
  /// Blocks of K in one core's share of it, and of the result along each side.
  uint32_t kBlocks, outputBlocks;
  double tflops;
  /// Half of the rows are fitted to. The others only show the error.
  bool fitted;
};

std::vector<PublishedRow> publishedRows();

/// The events of the vendor's two-dimensional multicast matmul for one row.
class VendorMatmul {
public:
  explicit VendorMatmul(const PublishedRow &row);
  double modelledTflops(const FittedCosts &costs) const;

private:
  PublishedRow row;
  Launch launch;
  /// For the first output block and, where there are more, for the first two.
  std::vector<std::shared_ptr<LaunchTrace>> traces;
};

} // namespace tilewright::perf
