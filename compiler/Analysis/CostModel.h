// What the compiler expects its choices to cost, in cycles. The constants are
// those with which `ttrt perf` prices a run, in schema/Costs.h.
#pragma once

#include "compiler/Analysis/AttentionPlan.h"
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

/// For a tile program's ops on one tile, with `height` rows in use.
double estimateMath(ArrayRef<Operation *> ops, int64_t height);
/// For one product of two tiles: on the matrix unit, or without `phases` on the
/// SFPU.
double estimateTileProduct(std::optional<int64_t> phases);
/// For a core to check its `own` share of the lines of an operand for NaN and
/// infinity, and to get the others' flags from a line of `cores`.
double estimateGuard(int64_t lines, int64_t own, int64_t cores, int64_t depth,
                     int64_t height = kTileSide);
/// A figure by which to rank the plans for a matmul.
double estimateCycles(const MatmulProblem &problem, const MatmulPlan &plan,
                      const Target &target);
/// The same for an attention, whose busiest team has those steps and items.
double estimateCycles(const AttentionProblem &problem,
                      const AttentionPlan &plan, int64_t steps, int64_t items,
                      const Target &target);
/// The same for rows with an everyday amount of work at each step.
double estimateRows(int64_t items, int64_t steps, int64_t height, Team team,
                    const Target &target);

} // namespace mlir::tt
