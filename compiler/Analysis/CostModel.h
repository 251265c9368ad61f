// What the compiler expects its choices to cost, in cycles. The constants are
// those with which `ttrt perf` prices a run, in schema/Costs.h.
#pragma once

#include "compiler/Analysis/IndexSpace.h"
#include "compiler/Analysis/MatmulPlan.h"

namespace mlir::tt {

/// For one core to read or write a whole tile of DRAM, while all others do.
double estimateTransfer(DataType format, const Target &target);
/// For it to fill a tile.
double estimateRead(const TileRead &read, const Target &target);

/// For a dispatch, summed over its cores. It leaves out the work of a product,
/// which no choice of fusion changes.
double estimateDispatch(const IndexSpace &space, const Target &target);
/// The same for an access, were it a dispatch of its own.
double estimateMove(const Access &access, const Target &target);

/// For one product of two tiles: on the matrix unit, or without `phases` on the
/// SFPU.
double estimateTileProduct(std::optional<int64_t> phases);
/// A figure by which to rank the plans for a matmul.
double estimateCycles(const MatmulProblem &problem, const MatmulPlan &plan,
                      const Target &target);

} // namespace mlir::tt
