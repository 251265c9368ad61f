// How far the device may be from the true result of one core op. The table in
// docs/ttrt.md follows this file.
#pragma once

#include "compiler/Transforms/Reference/Term.h"

namespace mlir::tt::core {

/// The most that an op errs by before it rounds to its result's type.
struct OpError {
  double absolute = 0;
  /// A share of the result's magnitude.
  double relative = 0;
  /// Shares of the sum of the magnitudes of a sum's terms. The second is lost
  /// by truncating, and so never averages out.
  double ofTerms = 0;
  double truncated = 0;
  int64_t terms = 1;
};

/// Nothing for an op whose result needs no rounding. It follows the options
/// that the op carries.
std::optional<OpError> getOpError(Operation *op);

/// For a sum or a product, the sum of its terms' magnitudes, in f64.
Term sumMagnitudes(GraphBuilder &b, Operation *op);

/// Whether the op is a product that may give NaN for an infinity.
bool usesMatrixUnit(Operation *op);

/// The share of an operand that is lost on its way into a 16-bit DST.
double getOperandLoss(Operation *op, Value operand);

} // namespace mlir::tt::core
