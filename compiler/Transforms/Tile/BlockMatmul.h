#pragma once

#include "compiler/Analysis/MatmulPlan.h"
#include "compiler/Dialect/Tile/TileOps.h"

#include <map>

namespace mlir::tt::tile {

/// Choosing a plan is a long search, and a model repeats its shapes.
using MatmulPlans = std::map<MatmulProblem, std::optional<MatmulPlan>>;

/// If a program is one matmul and elementwise work on its result, blocks it as
/// MatmulPlan describes. Gives whether it is, or fails if no blocking fits.
FailureOr<bool> blockMatmul(ProgramOp program, const Target &target,
                            MatmulPlans &plans);

} // namespace mlir::tt::tile
