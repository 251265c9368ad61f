// Rewrites of --ttir-optimize for products with weights.
#pragma once

#include "compiler/Dialect/TT/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::tt {

/// Where a product with parameters is shifted and scaled by others, column by
/// column, as a batch norm does, makes that one scale and one bias. With
/// `fast-math` the scale joins the weights.
void foldNorms(func::FuncOp program);

/// Makes one product of those that have one lhs of a few rows, such as the
/// queries, keys and values of a decoding step. Each alone would be too small
/// for the grid, and would pay for a launch.
void mergeSiblingProducts(func::FuncOp program, const Target &target);

/// The matrix unit must look through its operands for NaN and infinity. This
/// leaves that to an initializer for a parameter: it gives a row that is NaN in
/// the columns that have any, and zero elsewhere, to add to the product.
void checkWeightsOnce(func::FuncOp program, const Target &target);

} // namespace mlir::tt
