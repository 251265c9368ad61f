// The geometry of ops that read windows, in one form for all their spellings.
// Reading it checks the op's attributes.

#pragma once

#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TTIR/ShapeRules.h"

namespace mlir::tt::ttir {

/// How a window slides along one axis of an input.
struct WindowAxis {
  int64_t inputLength = 1;
  int64_t size = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  /// Padding before and after the input.
  int64_t low = 0;
  int64_t high = 0;
  /// The distance between neighbouring inputs; the gaps read as padding.
  int64_t inputDilation = 1;
  /// Whether a last window may hang over the end of the padding.
  bool ceilMode = false;

  /// The count of windows.
  int64_t getOutputLength() const;
};

using Window = SmallVector<WindowAxis, 4>;

Shape getOutputShape(ArrayRef<WindowAxis> window);
Shape getSizes(ArrayRef<WindowAxis> window);

/// Reads `tap`, counted in row-major order, of the windows at `outputs`.
Source readWindows(Value input, ArrayRef<WindowAxis> window,
                   ArrayRef<AffineExpr> outputs, AffineExpr tap,
                   const Guard &guard = {});

/// Stacks what each tap of the window sees along a new first axis.
Value stackTaps(GraphBuilder &b, Value input, const Window &window,
                Value padding);

struct Convolution {
  /// The axes of the input and of the result: batch, space..., channels.
  Axes inputOrder;
  Axes outputOrder;
  /// The axes of the weight: outputs, inputs, space...
  Axes weightOrder;
  Window window;
  /// For each spatial axis, whether the weight is read backwards.
  SmallVector<bool> reversed;
  int64_t groups = 1;
  int64_t outputChannels = 0;
  /// The weight starts with (inputs, outputs / groups) instead.
  bool transposed = false;
  /// Padding has the nearest element's value, and not zero.
  bool repeatsEdges = false;
};

/// For an op with the trait `ConvolutionLike`.
FailureOr<Convolution> getConvolution(Operation *op);

/// For an op with the trait `Pool2dLike`; it covers all four axes.
FailureOr<Window> getPool2dWindow(Operation *op);

/// The shape of the results of a 2-D pool or convolution, which need not have
/// been verified.
FailureOr<Shape> inferImage(Operation *op);

/// For one input of a `ttir.pooling`.
FailureOr<Window> getPoolingWindow(Operation *op, Value input);

/// An attribute that gives one positive number, or one for each axis.
FailureOr<Shape> getPerAxis(Operation *op, StringRef name, size_t rank,
                            int64_t least = 1);

/// Where the elements of a `window_gather`'s result, or of a `window_scatter`'s
/// update, lie in its input.
struct IndexedWindows {
  struct InputAxis {
    /// The component of the index vector that gives the start, if any.
    std::optional<int64_t> component;
    /// The axis of `shape` whose index is added to the start, if any.
    std::optional<int64_t> offsetAxis;
    int64_t windowSize = 1;
  };
  SmallVector<InputAxis> inputAxes;
  /// Of the result or the update.
  Shape shape;
  /// The axes of `shape` that choose an index vector.
  Axes batchAxes;
  /// The axis of the indices that holds the vectors; none if they are scalars.
  std::optional<int64_t> vectorAxis;
};

FailureOr<IndexedWindows> getIndexedWindows(Operation *op);

} // namespace mlir::tt::ttir
