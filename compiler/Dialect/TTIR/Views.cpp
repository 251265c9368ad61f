#include "compiler/Dialect/TTIR/Views.h"

#include "compiler/Dialect/TTIR/CompositeOps.h"

namespace mlir::tt::ttir {

namespace {

/// Checks the attributes of each view-like op, and gives its view.
class ViewReader {
public:
  explicit ViewReader(Operation *op)
      : op(op), context(op->getContext()), from(getShape(op->getOperand(0))),
        rank(from.size()), shape(from), index(getDims(context, rank)) {}

  FailureOr<View> read(ReshapeOp reshape) {
    Shape to = reshape.getShape();
    int64_t known = 1;
    for (int64_t length : to) {
      if (length != -1 &&
          (length < 0 || llvm::MulOverflow(known, length, known))) {
        return op->emitOpError("cannot give shape ") << formatShape(to);
      }
    }
    if (llvm::count(to, -1) == 1 && known != 0) {
      known *= *llvm::find(to, -1) = countElements(from) / known;
    }
    if (known != countElements(from) || llvm::is_contained(to, -1)) {
      return op->emitOpError("cannot reshape ")
             << formatShape(from) << " to " << formatShape(reshape.getShape());
    }
    return reshapeView(context, from, to);
  }

  FailureOr<View> read(SqueezeOp squeeze) {
    return alongAxis(squeeze.getDim(), [&](int64_t axis) -> FailureOr<View> {
      if (from[axis] != 1) {
        return op->emitOpError("cannot remove an axis of length ")
               << from[axis];
      }
      return reshapeView(context, from, pick(from, getOtherAxes(rank, axis)));
    });
  }

  FailureOr<View> read(UnsqueezeOp unsqueeze) {
    FailureOr<int64_t> axis = checkAxis(op, unsqueeze.getDim(), rank + 1);
    if (failed(axis)) {
      return failure();
    }
    shape.insert(shape.begin() + *axis, 1);
    return reshapeView(context, from, shape);
  }

  FailureOr<View> read(TransposeOp transpose) {
    return alongAxis(transpose.getDim0(), [&](int64_t first) {
      return alongAxis(transpose.getDim1(), [&](int64_t second) {
        std::swap(shape[first], shape[second]);
        std::swap(index[first], index[second]);
        return finish();
      });
    });
  }

  FailureOr<View> read(PermuteOp permute) {
    return permuted(permute.getPermutation());
  }

  FailureOr<View> read(ReverseOp reverse) {
    FailureOr<Axes> axes = checkAxes(op, reverse.getDimensions(), rank);
    if (failed(axes)) {
      return failure();
    }
    for (int64_t axis : *axes) {
      index[axis] = from[axis] - 1 - index[axis];
    }
    return finish();
  }

  FailureOr<View> read(BroadcastOp broadcast) {
    if (failed(multiplyShape("broadcast_dimensions",
                             broadcast.getBroadcastDimensions())) ||
        failed(checkBroadcastsTo(op, "input", from, shape))) {
      return failure();
    }
    return broadcastView(context, from, shape);
  }

  FailureOr<View> read(RepeatOp repeat) {
    if (failed(
            multiplyShape("repeat_dimensions", repeat.getRepeatDimensions()))) {
      return failure();
    }
    size_t added = shape.size() - rank;
    for (auto [axis, length] : llvm::enumerate(from)) {
      AffineExpr dim = getAffineDimExpr(added + axis, context);
      index[axis] = shape[added + axis] == length ? dim : dim % length;
    }
    return finish();
  }

  FailureOr<View> read(RepeatInterleaveOp repeat) {
    if (failed(checkList(op, "repeats", repeat.getRepeats(), 1, 1))) {
      return failure();
    }
    return alongAxis(repeat.getDim(), [&](int64_t axis) {
      shape[axis] *= repeat.getRepeats();
      index[axis] = index[axis].floorDiv(repeat.getRepeats());
      return finish();
    });
  }

  FailureOr<View> read(SliceStaticOp slice) {
    Shape begins = slice.getBegins();
    Shape ends = slice.getEnds();
    Shape steps = slice.getStep();
    if (failed(checkList(op, "begins", begins, rank)) ||
        failed(checkList(op, "ends", ends, rank)) ||
        failed(checkList(op, "step", steps, rank))) {
      return failure();
    }
    for (int64_t axis : llvm::seq(rank)) {
      if (failed(cut(axis, begins[axis], ends[axis], steps[axis]))) {
        return failure();
      }
    }
    return finish();
  }

  FailureOr<View> read(IndexOp slice) {
    return alongAxis(slice.getDim(), [&](int64_t axis) {
      return cut(axis, slice.getBegin(), slice.getEnd(), slice.getStep());
    });
  }

  FailureOr<View> read(IndexSelectOp select) {
    return alongAxis(select.getDim(), [&](int64_t axis) -> FailureOr<View> {
      int64_t begin = select.getBegin();
      int64_t length = select.getLength();
      int64_t stride =
          select.getStride() != 0 ? select.getStride() : from[axis];
      if (begin < 0 || begin >= from[axis] || length < 1 || stride < length) {
        return op->emitOpError("needs 0 <= begin < ")
               << from[axis] << " and 0 < length <= stride";
      }
      int64_t rest = from[axis] - begin;
      shape[axis] = rest / stride * length + std::min(rest % stride, length);
      index[axis] = shape[axis] <= length
                        ? index[axis] + begin
                        : index[axis].floorDiv(length) * stride +
                              index[axis] % length + begin;
      return finish();
    });
  }

  FailureOr<View> read(RearrangeOp rearrange) {
    auto [left, right] = rearrange.getPattern().split("->");
    SmallVector<StringRef> names;
    left.split(names, ' ', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
    Axes order;
    Shape to;
    while (!(right = right.ltrim()).empty()) {
      StringRef group;
      std::tie(group, right) =
          right.consume_front("(") ? right.split(')') : right.split(' ');
      SmallVector<StringRef> members;
      group.split(members, ' ', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
      to.push_back(1);
      for (StringRef member : members) {
        order.push_back(llvm::find(names, member) - names.begin());
        if (left.contains('(') || std::ssize(names) != rank ||
            order.back() == rank) {
          return op->emitOpError("needs a pattern that names each of the ")
                 << rank << " axes, ungrouped, on its left";
        }
        to.back() *= from[order.back()];
      }
    }
    FailureOr<View> view = permuted(order);
    return failed(view) ? view : reshapeView(*view, to);
  }

  FailureOr<View> read(ConcatenateHeadsOp heads) {
    if (failed(checkRank(op, heads.getInput(), "input", 4))) {
      return failure();
    }
    return reshapeView(permuteView(context, from, {0, 2, 1, 3}),
                       {from[0], from[2], from[1] * from[3]});
  }

private:
  FailureOr<View> finish() {
    return View{shape, AffineMap::get(shape.size(), 0, index, context)};
  }

  FailureOr<View> alongAxis(int64_t given,
                            function_ref<FailureOr<View>(int64_t)> read) {
    FailureOr<int64_t> axis = checkAxis(op, given, rank);
    return failed(axis) ? FailureOr<View>() : read(*axis);
  }

  FailureOr<View> permuted(ArrayRef<int64_t> given) {
    FailureOr<Axes> order = checkAxes(op, given, rank);
    if (failed(order) || failed(checkList(op, "permutation", given, rank))) {
      return failure();
    }
    return permuteView(context, from, *order);
  }

  /// Multiplies the lengths by `counts`, the two being aligned at the end.
  LogicalResult multiplyShape(StringRef name, ArrayRef<int64_t> counts) {
    size_t resultRank = std::max(counts.size(), from.size());
    if (failed(checkList(op, name, counts, resultRank, 0))) {
      return failure();
    }
    shape.insert(shape.begin(), resultRank - rank, 1);
    for (auto [length, count] : llvm::zip_equal(shape, counts)) {
      length *= count;
    }
    return success();
  }

  /// Applies Python's `[begin:end:step]` to an axis.
  FailureOr<View> cut(int64_t axis, int64_t begin, int64_t end, int64_t step) {
    if (step == 0) {
      return op->emitOpError("cannot have a step of 0");
    }
    int64_t least = step < 0 ? -1 : 0;
    auto resolve = [&](int64_t bound) {
      return std::clamp(wrapAxis(bound, from[axis]), least, from[axis] + least);
    };
    shape[axis] = std::max<int64_t>(
        0, llvm::divideCeilSigned(resolve(end) - resolve(begin), step));
    index[axis] = index[axis] * step + resolve(begin);
    return finish();
  }

  Operation *op;
  MLIRContext *context;
  ArrayRef<int64_t> from;
  int64_t rank;
  Shape shape;
  SmallVector<AffineExpr> index;
};

} // namespace

FailureOr<View> getView(Operation *op) {
  return TypeSwitch<Operation *, FailureOr<View>>(op)
      .Case<ReshapeOp, SqueezeOp, UnsqueezeOp, TransposeOp, PermuteOp,
            ReverseOp, BroadcastOp, RepeatOp, RepeatInterleaveOp, SliceStaticOp,
            IndexOp, IndexSelectOp, RearrangeOp, ConcatenateHeadsOp>(
          [&](auto view) { return ViewReader(op).read(view); });
}

LogicalResult detail::verifyView(Operation *op) {
  FailureOr<View> view = getView(op);
  return failed(view) ? failure() : checkResult(op, view->shape);
}

} // namespace mlir::tt::ttir
