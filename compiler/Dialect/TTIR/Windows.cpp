#include "compiler/Dialect/TTIR/Windows.h"

#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tt::ttir {

int64_t WindowAxis::getOutputLength() const {
  int64_t slack =
      (inputLength - 1) * inputDilation + low + high - (size - 1) * dilation;
  if (slack < 0) {
    return ceilMode && slack > -stride ? 1 : 0;
  }
  // A rounded-up window counts only if it starts before the trailing padding.
  int64_t roundedUp = llvm::divideCeilSigned(slack, stride);
  bool hangsOver = ceilMode && roundedUp * stride < inputLength + low;
  return (hangsOver ? roundedUp : slack / stride) + 1;
}

Shape getOutputShape(ArrayRef<WindowAxis> window) {
  return llvm::map_to_vector(window, std::mem_fn(&WindowAxis::getOutputLength));
}

Shape getSizes(ArrayRef<WindowAxis> window) {
  return llvm::map_to_vector(window,
                             [](const WindowAxis &axis) { return axis.size; });
}

/// The input position that `tap` of window `output` reads. Narrows the guard to
/// where that is not padding.
static AffineExpr slide(const WindowAxis &axis, AffineExpr output,
                        AffineExpr tap, Guard &guard) {
  AffineExpr padded = output * axis.stride + tap * axis.dilation;
  int64_t reach = (axis.getOutputLength() - 1) * axis.stride +
                  (axis.size - 1) * axis.dilation + 1;
  guard.requireWithin(padded, reach, axis.low,
                      axis.low + (axis.inputLength - 1) * axis.inputDilation +
                          1);
  if (axis.inputDilation > 1) {
    guard.requireZero((padded - axis.low) % axis.inputDilation);
  }
  return (padded - axis.low).floorDiv(axis.inputDilation);
}

Source readWindows(Value input, ArrayRef<WindowAxis> window,
                   ArrayRef<AffineExpr> outputs, AffineExpr tap,
                   const Guard &guard) {
  Source source{input, {}, guard};
  for (auto [axis, output, offset] :
       llvm::zip_equal(window, outputs, splitIndex(tap, getSizes(window)))) {
    source.index.push_back(slide(axis, output, offset, source.guard));
  }
  return source;
}

Value stackTaps(GraphBuilder &b, Value input, const Window &window,
                Value padding) {
  SmallVector<AffineExpr> d = b.getDims(window.size() + 1);
  return b.remap(
      join(Shape{countElements(getSizes(window))}, getOutputShape(window)),
      {readWindows(input, window, ArrayRef(d).drop_front(), d.front()),
       {padding}});
}

FailureOr<Shape> getPerAxis(Operation *op, StringRef name, size_t rank,
                            int64_t least) {
  Shape values = getIntegers(op->getAttr(name));
  if (values.size() == 1) {
    values.resize(rank, values.front());
  }
  if (failed(checkList(op, name, values, rank, least))) {
    return failure();
  }
  return values;
}

static Window makeWindow(ArrayRef<int64_t> inputShape) {
  Window window(inputShape.size());
  for (auto [axis, length] : llvm::zip_equal(window, inputShape)) {
    axis.inputLength = length;
  }
  return window;
}

using Field = std::pair<StringRef, int64_t WindowAxis::*>;

/// Sets fields of every axis from the attributes of those names.
static LogicalResult readFields(Operation *op,
                                MutableArrayRef<WindowAxis> window,
                                ArrayRef<Field> fields) {
  for (auto [name, field] : fields) {
    if (!op->getAttr(name)) {
      continue;
    }
    FailureOr<Shape> values = getPerAxis(op, name, window.size());
    if (failed(values)) {
      return failure();
    }
    for (auto [axis, value] : llvm::zip_equal(window, *values)) {
      axis.*field = value;
    }
  }
  return success();
}

/// StableHLO pairs the two widths of each axis. The other ops list those before
/// and then those after, or give one for both sides.
static LogicalResult
readPadding(Operation *op, MutableArrayRef<WindowAxis> window, bool paired) {
  size_t rank = window.size();
  Shape widths = getIntegers(op->getAttr("padding"));
  if (!paired && widths.size() == 1) {
    widths.resize(rank, widths.front());
  }
  if (!paired && widths.size() == rank) {
    widths = join(widths, widths);
  }
  if (failed(checkList(op, "padding", widths, 2 * rank))) {
    return failure();
  }
  for (auto [i, axis] : llvm::enumerate(window)) {
    axis.low = widths[paired ? 2 * i : i];
    axis.high = widths[paired ? 2 * i + 1 : rank + i];
  }
  return success();
}

static LogicalResult readSliding(Operation *op,
                                 MutableArrayRef<WindowAxis> window) {
  return success(succeeded(readFields(op, window,
                                      {{"stride", &WindowAxis::stride},
                                       {"dilation", &WindowAxis::dilation}})) &&
                 succeeded(readPadding(op, window, /*paired=*/false)));
}

/// Fills in the axis orders and the groups, as the op gives them.
static LogicalResult readLayout(Operation *op, Convolution &conv) {
  if (auto general = dyn_cast<ConvolutionOp>(op)) {
    auto read = [&](std::initializer_list<StringRef> names) {
      Axes axes;
      for (StringRef name : names) {
        Attribute field = general.getConvolutionLayout().get(name);
        if (field && isIntegerList(field)) {
          axes.append(getIntegers(field));
        }
      }
      return axes;
    };
    conv.inputOrder =
        read({"input_batch", "input_spatial_dimensions", "input_feature"});
    conv.outputOrder =
        read({"output_batch", "output_spatial_dimensions", "output_feature"});
    conv.weightOrder = read({"kernel_output_feature", "kernel_input_feature",
                             "kernel_spatial_dimensions"});
    conv.groups = general.getFeatureGroupCount();
    if (general.getBatchGroupCount() != 1) {
      return op->emitOpError("supports only a batch_group_count of 1");
    }
    return success();
  }
  if (auto line = dyn_cast<Conv1dOp>(op)) {
    conv.inputOrder = {line.getBatchDim(), line.getLengthDim(),
                       line.getChannelDim()};
  }
  if (auto volume = dyn_cast<Conv3dOp>(op)) {
    conv.inputOrder = {volume.getBatchDim(), volume.getDepthDim(),
                       volume.getHeightDim(), volume.getWidthDim(),
                       volume.getChannelDim()};
    conv.repeatsEdges = volume.getPaddingMode() == "replicate";
  }
  TypeSwitch<Operation *>(op).Case<Conv2dOp, ConvTranspose2dOp>(
      [&](auto image) {
        conv.inputOrder = {image.getBatchDim(), image.getHeightDim(),
                           image.getWidthDim(), image.getChannelDim()};
      });
  conv.outputOrder = conv.inputOrder;
  conv.weightOrder = getOtherAxes(conv.inputOrder.size(), {});
  conv.groups = getInteger(op->getAttrOfType<IntegerAttr>("groups"));
  conv.transposed = isa<ConvTranspose2dOp>(op);
  return success();
}

/// Fills in all of the window but its sizes and the input's lengths.
static LogicalResult readWindow(Operation *op, Convolution &conv) {
  size_t rank = conv.window.size();
  conv.reversed.assign(rank, conv.transposed);
  if (auto general = dyn_cast<ConvolutionOp>(op)) {
    if (general.getWindowReversal().size() > rank) {
      return op->emitOpError("has too many entries in 'window_reversal'");
    }
    llvm::copy(general.getWindowReversal(), conv.reversed.begin());
    return success(succeeded(readFields(
                       op, conv.window,
                       {{"window_strides", &WindowAxis::stride},
                        {"weight_dilation", &WindowAxis::dilation},
                        {"input_dilation", &WindowAxis::inputDilation}})) &&
                   succeeded(readPadding(op, conv.window, /*paired=*/true)));
  }
  if (failed(readSliding(op, conv.window))) {
    return failure();
  }
  if (!conv.transposed) {
    return success();
  }
  // It is a plain convolution of the spread-out input with the flipped weight.
  FailureOr<Shape> extra = getPerAxis(op, "output_padding", rank, /*least=*/0);
  if (failed(extra)) {
    return failure();
  }
  for (auto [axis, more] : llvm::zip_equal(conv.window, *extra)) {
    int64_t reach = axis.dilation * (axis.size - 1);
    axis.inputDilation = std::exchange(axis.stride, 1);
    axis.low = reach - axis.low;
    axis.high = reach - axis.high + more;
  }
  return success();
}

FailureOr<Convolution> getConvolution(Operation *op) {
  Convolution conv;
  if (failed(readLayout(op, conv))) {
    return failure();
  }
  int64_t rank = std::max<int64_t>(conv.inputOrder.size(), 2);
  for (Axes *order : {&conv.inputOrder, &conv.outputOrder, &conv.weightOrder}) {
    if (std::ssize(*order) != rank || !isPermutationVector(*order)) {
      return op->emitOpError("needs a layout that names each of ")
             << rank << " axes once, but has " << formatShape(*order);
    }
  }
  if (failed(checkRank(op, op->getOperand(0), "input", rank)) ||
      failed(checkRank(op, op->getOperand(1), "weight", rank)) ||
      failed(checkList(op, "groups", conv.groups, 1, 1))) {
    return failure();
  }
  Shape input = pick(getShape(op->getOperand(0)), conv.inputOrder);
  Shape weight = pick(getShape(op->getOperand(1)), conv.weightOrder);
  int64_t inputChannels = conv.transposed ? weight[0] : weight[1] * conv.groups;
  conv.outputChannels = conv.transposed ? weight[1] * conv.groups : weight[0];
  if (input.back() != inputChannels || weight[0] % conv.groups != 0) {
    return op->emitOpError("cannot apply a weight of shape ")
           << formatShape(weight) << " to " << input.back() << " channels in "
           << conv.groups << " groups";
  }
  conv.window = makeWindow(ArrayRef(input).drop_front().drop_back());
  for (auto [i, axis] : llvm::enumerate(conv.window)) {
    axis.size = weight[2 + i];
  }
  if (failed(readWindow(op, conv))) {
    return failure();
  }
  return conv;
}

static Shape getOutputShape(Operation *op, const Convolution &conv) {
  Shape shape = join(Shape{getShape(op->getOperand(0))[conv.inputOrder[0]]},
                     getOutputShape(conv.window), Shape{conv.outputChannels});
  return pick(shape, invertPermutationVector(conv.outputOrder));
}

LogicalResult detail::verifyConvolution(Operation *op) {
  FailureOr<Convolution> conv = getConvolution(op);
  if (failed(conv)) {
    return failure();
  }
  if (op->getNumOperands() == 3 &&
      countElements(getShape(op->getOperand(2))) != conv->outputChannels) {
    return op->emitOpError("needs a bias of ")
           << conv->outputChannels << " elements";
  }
  return checkResult(op, getOutputShape(op, *conv));
}

FailureOr<Window> getPool2dWindow(Operation *op) {
  if (failed(checkRank(op, op->getOperand(0), "input", 4))) {
    return failure();
  }
  Window window = makeWindow(getShape(op->getOperand(0)));
  auto image = MutableArrayRef(window).slice(1, 2);
  image[0].ceilMode = image[1].ceilMode = isSet(op, "ceil_mode");
  if (failed(readFields(op, image, Field{"kernel", &WindowAxis::size})) ||
      failed(readSliding(op, image))) {
    return failure();
  }
  return window;
}

LogicalResult detail::verifyPool2d(Operation *op) {
  FailureOr<Window> window = getPool2dWindow(op);
  return success(succeeded(window) &&
                 llvm::all_of(llvm::seq(op->getNumResults()), [&](unsigned i) {
                   return succeeded(
                       checkResult(op, getOutputShape(*window), i));
                 }));
}

FailureOr<Shape> inferImage(Operation *op) {
  if (failed(TypeSwitch<Operation *, LogicalResult>(op)
                 .Case<AvgPool2dOp, Conv2dOp, ConvTranspose2dOp, MaxPool2dOp,
                       MaxPool2dWithIndicesOp>([](auto known) {
                   return known->getNumOperands() <
                                  (known->template hasTrait<Pool2dLike>() ? 1
                                                                          : 2)
                              ? known.emitOpError("lacks an operand")
                              : known.verifyInvariantsImpl();
                 }))) {
    return failure();
  }
  if (op->hasTrait<Pool2dLike>()) {
    FailureOr<Window> window = getPool2dWindow(op);
    return failed(window) ? FailureOr<Shape>() : getOutputShape(*window);
  }
  FailureOr<Convolution> conv = getConvolution(op);
  return failed(conv) ? FailureOr<Shape>() : getOutputShape(op, *conv);
}

FailureOr<Window> getPoolingWindow(Operation *op, Value input) {
  Window window = makeWindow(getShape(input));
  if (failed(readFields(op, window,
                        {{"window_dimensions", &WindowAxis::size},
                         {"window_strides", &WindowAxis::stride},
                         {"window_dilations", &WindowAxis::dilation},
                         {"base_dilations", &WindowAxis::inputDilation}})) ||
      failed(readPadding(op, window, /*paired=*/true))) {
    return failure();
  }
  return window;
}

namespace {
/// The attributes of a gather and of a scatter, under common names.
struct WindowAttributes {
  Axes windowAxes, collapsed, inputBatching, indexBatching, mapped;
  int64_t vectorAxis;
};
} // namespace

static WindowAttributes getWindowAttributes(Operation *op) {
  if (auto gather = dyn_cast<WindowGatherOp>(op)) {
    return {
        gather.getOffsetDims(),          gather.getCollapsedSliceDims(),
        gather.getOperandBatchingDims(), gather.getStartIndicesBatchingDims(),
        gather.getStartIndexMap(),       gather.getIndexVectorDim()};
  }
  auto scatter = cast<WindowScatterOp>(op);
  return {scatter.getUpdateWindowDims(),
          scatter.getInsertedWindowDims(),
          scatter.getInputBatchingDims(),
          scatter.getScatterIndicesBatchingDims(),
          scatter.getScatterDimsToOperandDims(),
          scatter.getIndexVectorDim()};
}

FailureOr<IndexedWindows> getIndexedWindows(Operation *op) {
  WindowAttributes given = getWindowAttributes(op);
  ArrayRef<int64_t> input = getShape(op->getOperand(0));
  ArrayRef<int64_t> indices = getShape(op->getOperand(1));
  auto inRange = [&](ArrayRef<int64_t> axes, int64_t rank) {
    return succeeded(checkList(op, "axes", axes, axes.size(), 0)) &&
           succeeded(checkAxes(op, axes, rank));
  };
  if (!inRange(given.vectorAxis, indices.size() + 1) ||
      !inRange(given.collapsed, input.size()) ||
      !inRange(given.inputBatching, input.size()) ||
      !inRange(given.indexBatching, indices.size()) ||
      !inRange(given.mapped, input.size()) ||
      failed(checkList(op, "batching dims", given.indexBatching,
                       given.inputBatching.size()))) {
    return failure();
  }

  IndexedWindows windows;
  Axes indexAxes = getOtherAxes(indices.size(), {});
  // Some exporters name a batch axis when the indices are scalars.
  if (given.vectorAxis < std::ssize(indices) &&
      (given.mapped.size() != 1 || indices[given.vectorAxis] == 1)) {
    windows.vectorAxis = given.vectorAxis;
    indexAxes = getOtherAxes(indices.size(), given.vectorAxis);
  }
  int64_t components = windows.vectorAxis ? indices[given.vectorAxis] : 1;
  int64_t rank = indexAxes.size() + given.windowAxes.size();
  Axes spanned =
      getOtherAxes(input.size(), join(given.collapsed, given.inputBatching));
  auto gather = dyn_cast<WindowGatherOp>(op);
  if (!inRange(given.windowAxes, rank) ||
      failed(checkList(op, "index map", given.mapped, components)) ||
      failed(checkList(op, "window dims", given.windowAxes, spanned.size())) ||
      failed(gather ? checkList(op, "slice_sizes", gather.getSliceSizes(),
                                input.size(), 1)
                    : checkRank(op, op->getOperand(2), "update", rank))) {
    return failure();
  }

  for (int64_t axis : given.collapsed) {
    if (gather && gather.getSliceSizes()[axis] > 1) {
      return op->emitOpError("cannot collapse axis ")
             << axis << ", whose slice has " << gather.getSliceSizes()[axis]
             << " elements";
    }
  }

  windows.batchAxes = getOtherAxes(rank, given.windowAxes);
  windows.shape.resize(rank);
  windows.inputAxes.resize(input.size());
  for (auto [axis, indexAxis] : llvm::zip(windows.batchAxes, indexAxes)) {
    windows.shape[axis] = indices[indexAxis];
  }
  for (auto [axis, inputAxis] : llvm::zip(given.windowAxes, spanned)) {
    windows.shape[axis] = gather ? gather.getSliceSizes()[inputAxis]
                                 : getShape(op->getOperand(2))[axis];
    windows.inputAxes[inputAxis].offsetAxis = axis;
    windows.inputAxes[inputAxis].windowSize = windows.shape[axis];
  }
  for (auto [component, inputAxis] : llvm::enumerate(given.mapped)) {
    windows.inputAxes[inputAxis].component = component;
  }
  for (auto [inputAxis, indexAxis] :
       llvm::zip(given.inputBatching, given.indexBatching)) {
    // Some exporters list a collapsed axis as batching too.
    if (llvm::is_contained(given.collapsed, inputAxis)) {
      continue;
    }
    auto *place = llvm::find(indexAxes, indexAxis);
    if (place == indexAxes.end() || windows.inputAxes[inputAxis].component) {
      return op->emitOpError("cannot both batch and index axis ") << inputAxis;
    }
    windows.inputAxes[inputAxis].offsetAxis =
        windows.batchAxes[place - indexAxes.begin()];
  }
  for (auto [axis, length] : llvm::zip(windows.inputAxes, input)) {
    if (axis.offsetAxis && windows.shape[*axis.offsetAxis] > length) {
      return op->emitOpError("has a window or batch of ")
             << windows.shape[*axis.offsetAxis] << " on an axis of " << length;
    }
  }
  return windows;
}

} // namespace mlir::tt::ttir
