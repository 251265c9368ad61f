#include "compiler/Support/Shapes.h"

#include "llvm/Support/InterleavedRange.h"

namespace mlir::tt {

std::string formatShape(ArrayRef<int64_t> shape) {
  return llvm::interleaved_array(shape).str();
}

Shape pick(ArrayRef<int64_t> values, ArrayRef<int64_t> axes) {
  return llvm::map_to_vector(axes, [&](int64_t axis) { return values[axis]; });
}

Axes getOtherAxes(int64_t rank, ArrayRef<int64_t> axes) {
  return llvm::filter_to_vector(llvm::seq(rank), [&](int64_t axis) {
    return !llvm::is_contained(axes, axis);
  });
}

Shape inferReduction(ArrayRef<int64_t> shape, ArrayRef<int64_t> axes,
                     bool keepAxes) {
  if (!keepAxes) {
    return pick(shape, getOtherAxes(shape.size(), axes));
  }
  Shape result(shape);
  for (int64_t axis : axes) {
    result[axis] = 1;
  }
  return result;
}

} // namespace mlir::tt
