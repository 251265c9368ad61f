// The device moves runs along the last axis fastest, so channels stay last.

#include "compiler/Dialect/Core/Access.h"
#include "compiler/Dialect/TT/DeviceLayout.h"
#include "compiler/Dialect/TTIR/Windows.h"
#include "compiler/Transforms/Decompose/Rules.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::tt::ttir {

namespace {

/// Images are matrices with a row for each pixel, in which the batch counts
/// fastest. Each tap of a window then reads spans of rows, whatever the stride.
/// This is that order, of `rank` axes that start with the batch.
Axes getRowOrder(size_t rank) { return join(getOtherAxes(rank, 0), Axes{0}); }

SmallVector<AffineExpr> findPixel(AffineExpr row, ArrayRef<int64_t> pixels) {
  Axes order = getRowOrder(pixels.size());
  return applyPermutation(splitIndex(row, pick(pixels, order)),
                          invertPermutationVector(order));
}

/// Such a matrix as a tensor of `shape`. `axes` are its batch, its spatial axes
/// and its channels.
Value unfoldRows(GraphBuilder &b, Value matrix, ArrayRef<int64_t> shape,
                 ArrayRef<int64_t> axes) {
  Axes order =
      join(pick(axes, getRowOrder(axes.size() - 1)), Axes{axes.back()});
  View channelsLast =
      reshapeView(b.getContext(), getShape(matrix), pick(shape, order));
  View moved = permuteView(b.getContext(), channelsLast.shape,
                           invertPermutationVector(order));
  return b.view(matrix, {moved.shape, channelsLast.map.compose(moved.map)});
}

/// Gives a convolution's operands in any arrangement of their elements.
class ConvolutionReader {
public:
  ConvolutionReader(GraphBuilder &b, Operation *op)
      : b(b), input(op->getOperand(0)), weight(op->getOperand(1)),
        conv(*getConvolution(op)), sizes(getSizes(conv.window)),
        pixels(join(Shape{getShape(input)[conv.inputOrder.front()]},
                    getOutputShape(conv.window))),
        inputsPerGroup(getShape(input)[conv.inputOrder.back()] / conv.groups),
        outputsPerGroup(conv.outputChannels / conv.groups) {
    if (conv.repeatsEdges) {
      padWithEdges();
    }
  }

  /// With a row for each pixel; `type` is that of the products' sum.
  Value convolve(Type type) {
    return isDepthwise() ? sumTaps(widen(type)) : multiplyPatches(type);
  }

  ArrayRef<int64_t> getResultAxes() const { return conv.outputOrder; }

private:
  bool isDepthwise() const { return inputsPerGroup == 1 && conv.groups > 1; }

  void padWithEdges() {
    for (auto [window, axis] :
         llvm::zip(conv.window, ArrayRef(conv.inputOrder).drop_front())) {
      auto repeat = [&](int64_t edge, int64_t &width) {
        Shape shape(getShape(input));
        shape[axis] = std::max<int64_t>(width, 0);
        width -= shape[axis];
        window.inputLength += shape[axis];
        return b.broadcast(b.slice(input, axis, edge, 1), shape);
      };
      int64_t last = window.inputLength - 1;
      input = b.concat(
          {repeat(0, window.low), input, repeat(last, window.high)}, axis);
    }
  }

  /// It is zero outside `guard`, as the weight is.
  Value readInput(ArrayRef<int64_t> shape, const Window &window,
                  ArrayRef<AffineExpr> pixel, AffineExpr tap,
                  AffineExpr channel, const Guard &guard = {}) {
    Source source = readWindows(input, window, pixel.drop_front(), tap, guard);
    source.index.insert(source.index.begin(), pixel.front());
    source.index.push_back(channel);
    source.index = applyPermutation(source.index,
                                    invertPermutationVector(conv.inputOrder));
    return b.remap(shape, {source, {b.scalar(0, getElementType(input))}});
  }

  /// `in` and `out` count channels within the group.
  Value readWeight(ArrayRef<int64_t> shape, AffineExpr tap, AffineExpr group,
                   AffineExpr in, AffineExpr out, const Guard &guard = {}) {
    SmallVector<AffineExpr> index{group * outputsPerGroup + out, in};
    if (conv.transposed) {
      index = {group * inputsPerGroup + in, out};
    }
    for (auto [offset, size, reversed] :
         llvm::zip(splitIndex(tap, sizes), sizes, conv.reversed)) {
      index.push_back(reversed ? size - 1 - offset : offset);
    }
    index = applyPermutation(index, invertPermutationVector(conv.weightOrder));
    return b.remap(
        shape, {{weight, index, guard}, {b.scalar(0, getElementType(weight))}});
  }

  /// Whether the input is stored a channel at a time, and is cut into patches
  /// that do not overlap. The taps across a patch are then its longest runs.
  bool readsPlanes() const {
    if (conv.window.empty()) {
      return false;
    }
    WindowAxis across = conv.window.back();
    Access stored =
        Access::of(input, getShape(input), b.getDims(getRank(input)))
            .composePlainly();
    return across.size == across.stride && across.size % 2 == 0 &&
           across.low == 0 && stored.isPlain() &&
           !stored.pieces[0].index.empty() &&
           stored.pieces[0].index.back() ==
               b.getDims(getRank(input))[conv.inputOrder.end()[-2]];
  }

  /// The pixels that share a position on the first spatial axis, if it pays to
  /// gather for them only the taps along the other axes.
  std::optional<int64_t> findLineLength() const {
    if (sizes.size() < 2 || conv.groups > 1 || countElements(pixels) == 0 ||
        conv.window[0].size <= conv.window[0].stride) {
      return std::nullopt;
    }
    int64_t length = countElements(pixels) / pixels[1];
    return length % kTileSide == 0 ? std::optional(length) : std::nullopt;
  }

  /// The patches of an image, with `width` columns for each row of the window.
  /// Each line of the padded input is gathered once, for all windows that see
  /// it.
  Value readByLines(int64_t length, int64_t width) {
    WindowAxis down = conv.window[0];
    Window across = conv.window;
    across[0].size = across[0].stride = across[0].dilation = 1;
    Shape patch{countElements(getSizes(across)), inputsPerGroup};
    Shape line = pick(pixels, getOtherAxes(pixels.size(), 1));

    SmallVector<AffineExpr> d = b.getDims(3);
    SmallVector<AffineExpr> pixel = findPixel(d[1], line);
    pixel.insert(pixel.begin() + 1, d[0]);
    SmallVector<AffineExpr> at = splitIndex(d[2], patch);
    Guard inPatch;
    inPatch.requireWithin(d[2], width, 0, countElements(patch));
    Value lines = readInput({across[0].getOutputLength(), length, width},
                            across, pixel, at[0], at[1], inPatch);
    return b.remap({countElements(pixels), down.size * width},
                   Source{lines,
                          {d[0].floorDiv(length) * down.stride +
                               d[1].floorDiv(width) * down.dilation,
                           d[0] % length, d[1] % width}});
  }

  /// A matmul with a row for each pixel's patch, and a batch for each group.
  Value multiplyPatches(Type type) {
    Shape batch = conv.groups > 1 ? Shape{conv.groups} : Shape{};
    SmallVector<AffineExpr> d = b.getDims(batch.size() + 2);
    AffineExpr group = batch.empty() ? b.getConstant(0) : d.front();
    AffineExpr row = d[batch.size()];
    AffineExpr column = d.back();
    Shape patch{countElements(sizes), inputsPerGroup};

    // A term of the sum is a tap and a channel.
    bool isPlanar = readsPlanes();
    auto split = [&](AffineExpr term) {
      return isPlanar ? llvm::to_vector(llvm::reverse(
                            splitIndex(term, {patch[1], patch[0]})))
                      : splitIndex(term, patch);
    };
    Value patches;
    AffineExpr term = row;
    Guard isTerm;
    if (std::optional<int64_t> length =
            isPlanar ? std::nullopt : findLineLength()) {
      int64_t used = countElements(patch) / sizes[0];
      int64_t width = countTiles(used) * kTileSide;
      patches = readByLines(*length, width);
      term = row.floorDiv(width) * used + row % width;
      isTerm.requireWithin(row % width, width, 0, used);
    } else {
      SmallVector<AffineExpr> at = split(column);
      patches = readInput(
          join(batch, Shape{countElements(pixels), countElements(patch)}),
          conv.window, findPixel(row, pixels), at[0],
          group * inputsPerGroup + at[1]);
    }
    SmallVector<AffineExpr> at = split(term);
    Value filters = readWeight(
        join(batch, Shape{getShape(patches).back(), outputsPerGroup}), at[0],
        group, at[1], column, isTerm);
    Value product = b.matmul(patches, filters, /*transposeA=*/false,
                             /*transposeB=*/false, type);
    if (batch.empty()) {
      return product;
    }
    return b.view(
        product,
        reshapeView(permuteView(b.getContext(), getShape(product), {1, 0, 2}),
                    {countElements(pixels), conv.outputChannels}));
  }

  /// With one input channel to a group, a matmul would be mostly padding.
  Value sumTaps(Type type) {
    Shape shape{countElements(sizes), countElements(pixels),
                conv.outputChannels};
    SmallVector<AffineExpr> d = b.getDims(3);
    SmallVector<AffineExpr> channel =
        splitIndex(d[2], {conv.groups, outputsPerGroup});
    Value taps = readInput(shape, conv.window, findPixel(d[1], pixels), d[0],
                           channel[0]);
    Value filters = readWeight({shape[0], 1, shape[2]}, d[0], channel[0],
                               b.getConstant(0), channel[1]);
    type = getComputeType(
        promote(getElementType(taps), getElementType(filters)), type);
    taps = b.cast(taps, type);
    return b.reduce(Fn::Add, b.apply(Fn::Multiply, taps, b.cast(filters, type)),
                    0);
  }

  GraphBuilder &b;
  Value input;
  Value weight;
  Convolution conv;
  Shape sizes;
  /// The batch and the spatial axes of the result.
  Shape pixels;
  int64_t inputsPerGroup;
  int64_t outputsPerGroup;
};

} // namespace

static Value rewriteConvolution(GraphBuilder &b, Operation *op) {
  ConvolutionReader reader(b, op);
  Value declared = op->getResult(0);
  Type type = getElementType(declared);
  bool hasBias = op->getNumOperands() == 3;
  Value x = reader.convolve(hasBias ? widen(type) : type);
  if (hasBias) {
    x = b.apply(Fn::Add, x,
                b.cast(b.along(op->getOperand(2), 0, 1), getElementType(x)));
  }
  return unfoldRows(b, b.cast(x, type), getShape(declared),
                    reader.getResultAxes());
}

static Value padForMax(GraphBuilder &b, Value input) {
  Type type = getElementType(input);
  return b.scalar(getLowest(type), type);
}

/// Combines the taps of each window, in `type`.
static Value reduceWindows(GraphBuilder &b, Fn fn, Value input,
                           const Window &window, Value padding, Type type) {
  Shape shape = getOutputShape(window);
  bool isImage = shape.size() > 2 && window.front().size == 1 &&
                 window.back().size == 1 && shape.back() >= kFaceSide &&
                 countElements(shape) != 0;
  if (!isImage) {
    return b.reduce(fn, b.cast(stackTaps(b, input, window, padding), type), 0);
  }
  ArrayRef<int64_t> pixels = ArrayRef(shape).drop_back();
  SmallVector<AffineExpr> d = b.getDims(3);
  SmallVector<AffineExpr> place = findPixel(d[1], pixels);
  place.push_back(d[2]);
  Value taps = b.remap(
      {countElements(getSizes(window)), countElements(pixels), shape.back()},
      {readWindows(input, window, place, d[0]), {padding}});
  return unfoldRows(b, b.reduce(fn, b.cast(taps, type), 0), shape,
                    getOtherAxes(shape.size(), {}));
}

static Value findPeaks(GraphBuilder &b, Value input, const Window &window) {
  return reduceWindows(b, Fn::Maximum, input, window, padForMax(b, input),
                       getElementType(input));
}

static Value sumWindows(GraphBuilder &b, Value input, const Window &window,
                        Type type) {
  return reduceWindows(b, Fn::Add, input, window,
                       b.scalar(0, getElementType(input)), type);
}

static Value rewrite(GraphBuilder &b, MaxPool2dOp op) {
  return findPeaks(b, op.getInput(), *getPool2dWindow(op));
}

static Values rewrite(GraphBuilder &b, MaxPool2dWithIndicesOp op) {
  Window window = *getPool2dWindow(op);
  Value taps = stackTaps(b, op.getInput(), window, padForMax(b, op.getInput()));
  SmallVector<AffineExpr> d = b.getDims(4);
  Value places = b.iota(getShape(op.getInput()).slice(1, 2), b.getI32());
  Value indices = b.remap(getOutputShape(window),
                          {readWindows(places, ArrayRef(window).slice(1, 2),
                                       {d[1], d[2]}, b.getSymbol(0)),
                           {b.scalar(-1, b.getI32())}},
                          Lookup{b.argmax(taps, 0),
                                 {b.getConstant(0), d[0], d[1], d[2], d[3]},
                                 getShape(taps)[0] - 1});
  return {b.reduce(Fn::Maximum, taps, 0), indices};
}

/// How many taps of a window count toward its average.
static int64_t countTaps(const WindowAxis &axis, int64_t output,
                         bool withPadding) {
  int64_t begin = withPadding ? 0 : axis.low;
  int64_t end = axis.low + axis.inputLength + (withPadding ? axis.high : 0);
  return llvm::count_if(llvm::seq(axis.size), [&](int64_t tap) {
    int64_t position = output * axis.stride + tap * axis.dilation;
    return position >= begin && position < end;
  });
}

static Value rewrite(GraphBuilder &b, AvgPool2dOp op) {
  Window window = *getPool2dWindow(op);
  Shape shape = getOutputShape(window);
  Shape counts;
  for (int64_t row : llvm::seq(shape[1])) {
    for (int64_t column : llvm::seq(shape[2])) {
      counts.push_back(countTaps(window[1], row, op.getCountIncludePad()) *
                       countTaps(window[2], column, op.getCountIncludePad()));
    }
  }
  Type real = getRealType(op);
  Value divisor = llvm::all_equal(counts)
                      ? b.scalar(counts.front(), real)
                      : b.constant({shape[1], shape[2], 1}, real, counts);
  return b.apply(Fn::Div, sumWindows(b, op.getInput(), window, real), divisor);
}

static Value rewrite(GraphBuilder &b, GlobalAvgPool2dOp op) {
  return b.mean(b.cast(op.getInput(), getRealType(op)), {1, 2});
}

static Values rewrite(GraphBuilder &b, PoolingOp op) {
  Values results;
  for (auto [input, result] : llvm::zip(op.getInputs(), op.getResults())) {
    Window window = *getPoolingWindow(op, input);
    if (op.getPoolingMethod() == "Max") {
      results.push_back(findPeaks(b, input, window));
    } else if (op.getPoolingMethod() == "Sum") {
      results.push_back(sumWindows(
          b, input, window,
          getComputeType(getElementType(input), getElementType(result))));
    } else {
      double count = countElements(getSizes(window));
      results.push_back(b.apply(
          Fn::Div, sumWindows(b, input, window, getRealType(op)), count));
    }
  }
  return results;
}

static Value interpolate(GraphBuilder &b, Value x, int64_t axis,
                         int64_t factor) {
  int64_t last = getShape(x)[axis] - 1;
  Shape shape(getShape(x));
  shape[axis] *= factor;
  Shape below;
  SmallVector<double> shares;
  for (int64_t i : llvm::seq(shape[axis])) {
    double position = std::clamp<double>((i + 0.5) / factor - 0.5, 0, last);
    below.push_back(static_cast<int64_t>(position));
    shares.push_back(position - below.back());
  }
  auto read = [&](int64_t offset) {
    Source source{x, b.getDims(4)};
    Shape positions =
        llvm::map_to_vector(below, [&](int64_t i) { return i + offset; });
    Lookup lookup{b.constant(shape[axis], b.getI32(), positions),
                  {source.index[axis]},
                  last};
    source.index[axis] = b.getSymbol(0);
    return b.remap(shape, source, lookup);
  };
  Value share =
      b.along(b.constant(shape[axis], getElementType(x), shares), axis, 4);
  Value upper = b.apply(Fn::Multiply, read(1), share);
  Value rest = b.apply(Fn::Subtract, 1.0, share);
  return b.apply(Fn::Add, b.apply(Fn::Multiply, read(0), rest), upper);
}

static Value rewrite(GraphBuilder &b, Upsample2dOp op) {
  Shape factors = *getPerAxis(op, "scale_factor", 2);
  if (op.getMode() == "bilinear") {
    Value x = b.cast(op.getInput(), getRealType(op));
    return interpolate(b, interpolate(b, x, 1, factors[0]), 2, factors[1]);
  }
  SmallVector<AffineExpr> d = b.getDims(4);
  return b.remap(op.getType().getShape(),
                 Source{op.getInput(),
                        {d[0], d[1].floorDiv(factors[0]),
                         d[2].floorDiv(factors[1]), d[3]}});
}

Values decomposeWindows(GraphBuilder &b, Operation *op) {
  if (op->hasTrait<ConvolutionLike>()) {
    return {rewriteConvolution(b, op)};
  }
  return dispatch<AvgPool2dOp, GlobalAvgPool2dOp, MaxPool2dOp,
                  MaxPool2dWithIndicesOp, PoolingOp, Upsample2dOp>(
      op, [&](auto known) { return rewrite(b, known); });
}

} // namespace mlir::tt::ttir
