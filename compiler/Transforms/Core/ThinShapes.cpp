#include "compiler/Transforms/Core/ThinShapes.h"

#include "compiler/Dialect/Core/GraphBuilder.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Transforms/Core/Reshaping.h"

namespace mlir::tt {
namespace {

/// Padding is left alone up to these multiples of the elements, since moving
/// elements is far slower than moving tiles, and below a size that matters.
constexpr int64_t kMostWaste = 3;
constexpr int64_t kMostProductWaste = 8;
constexpr int64_t kSlack = int64_t{1} << 23;

int64_t countPadded(ArrayRef<int64_t> shape) {
  return countPages(shape) * kTileSide * kTileSide;
}

/// A matrix for the elements in row-major order. Whole axes are best for
/// remaps; failing that, the last row may be partly padding.
Shape foldShape(ArrayRef<int64_t> shape) {
  int64_t count = countElements(shape);
  for (size_t split = shape.size(); split-- > 1;) {
    Shape matrix{countElements(shape.take_front(split)),
                 countElements(shape.drop_front(split))};
    if (countPadded(matrix) <= count + count / 2) {
      return matrix;
    }
  }
  return {countTiles(count), kTileSide};
}

/// The index in `shape` of a place in the matrix that holds it. Padding wraps
/// around, so that it reads nothing out of bounds.
SmallVector<AffineExpr> unfoldIndex(ArrayRef<AffineExpr> place,
                                    ArrayRef<int64_t> matrix,
                                    ArrayRef<int64_t> shape) {
  return splitIndex(linearizeIndex(place, matrix) % countElements(shape),
                    shape);
}

class Folder {
public:
  bool run(func::FuncOp program) {
    for (Operation *op : getOpsInOrder(program)) {
      for (Value operand : op->getOperands()) {
        for (Value result : op->getResults()) {
          int64_t weight = std::max(getWeight(result), getWeight(operand));
          weights[result] = weight;
        }
      }
      // A model's weights say nothing of how large its activations should be.
      if (auto product = dyn_cast<core::ContractOp>(op)) {
        weights[product] = countElements(getShape(product.getLhs()));
      }
      if (isCore(op) && !isa<core::ConstantOp, core::ToLayoutOp>(op)) {
        rewrite(op);
      } else {
        unfoldOperands(op, /*onHost=*/!isCore(op));
      }
    }
    return !folded.empty();
  }

private:
  /// The most elements in a tensor that a value was computed from. A column of
  /// row sums is mostly padding, but no larger than the matrix was.
  int64_t getWeight(Value value) const {
    auto tensor = dyn_cast<RankedTensorType>(value.getType());
    return std::max(tensor ? tensor.getNumElements() : 1,
                    weights.lookup(value));
  }

  bool isThin(Value value) const {
    return !getTensorType(value).getEncoding() &&
           countPadded(getShape(value)) >
               kMostWaste * getWeight(value) + kSlack;
  }

  static bool isOnHost(Value value) {
    Operation *op = value.getDefiningOp();
    return !op || !isCore(op) || isa<core::ConstantOp>(op);
  }

  Value emit(const Access &access, Operation *op, Type element) {
    OpBuilder builder(op);
    return inherit(
        access.createRemap(builder, op->getLoc(),
                           RankedTensorType::get(access.shape, element)),
        op);
  }

  /// The folded copy of a value, if it has one or the host can make one.
  Value findFolded(Value value) {
    if (!folded.contains(value) && isThin(value) && isOnHost(value) &&
        !getSplat(value)) {
      OpBuilder builder(value.getContext());
      builder.setInsertionPointAfterValue(value);
      folded[value] = RepackOp::create(
          builder, value.getLoc(),
          getTensorType(value).clone(foldShape(getShape(value))), value);
    }
    return folded.lookup(value);
  }

  /// Where each element of a value is now.
  Access read(Value value) {
    ArrayRef<int64_t> shape = getShape(value);
    SmallVector<AffineExpr> dims = getDims(value.getContext(), shape.size());
    Value matrix = findFolded(value);
    return matrix ? Access::of(matrix, shape,
                               splitIndex(flattenIndex(value.getContext(), dims,
                                                       shape),
                                          getShape(matrix)))
                  : Access::of(value, shape, dims);
  }

  static Access fold(const Access &access, MLIRContext *context) {
    Shape matrix = foldShape(access.shape);
    return access.at(matrix,
                     unfoldIndex(getDims(context, 2), matrix, access.shape));
  }

  void unfoldOperands(Operation *op, bool onHost) {
    OpBuilder builder(op);
    for (OpOperand &use : op->getOpOperands()) {
      Value value = use.get();
      if (Value matrix = folded.lookup(value); matrix && !isOnHost(value)) {
        use.set(onHost ? RepackOp::create(builder, value.getLoc(),
                                          value.getType(), matrix)
                       : emit(read(value), op, getElementTypeOrSelf(value)));
      }
    }
  }

  void rewrite(Operation *op) {
    Value result = op->getResult(0);
    auto matmul = dyn_cast<core::ContractOp>(op);
    if (isa<core::RemapOp>(op)) {
      rewriteRemap(op);
    } else if (isa<core::ReduceOp>(op) && isThin(op->getOperand(0))) {
      rewriteReduction(op);
    } else if (matmul && isWasteful(matmul)) {
      rewriteProduct(matmul);
    } else if (isa<core::ElementwiseOp>(op) && isThin(result)) {
      auto operands =
          llvm::map_to_vector(op->getOperands(), [&](Value operand) {
            Value matrix = findFolded(operand);
            return matrix ? matrix
                          : emit(fold(read(operand), op->getContext()), op,
                                 getElementTypeOrSelf(operand));
          });
      OpBuilder builder(op);
      folded[result] =
          mlir::clone(builder, op,
                      getTensorType(result).clone(getShape(operands[0])),
                      operands)
              ->getResult(0);
    } else {
      unfoldOperands(op, /*onHost=*/false);
    }
  }

  void rewriteRemap(Operation *op) {
    Value result = op->getResult(0);
    if (!isThin(result) && llvm::none_of(op->getOperands(), [&](Value operand) {
          return findFolded(operand);
        })) {
      return;
    }
    Access access = Access::ofRemap(op);
    auto redirect = [&](Value &tensor, SmallVector<AffineExpr> &index) {
      if (tensor && findFolded(tensor)) {
        Access::Piece now = read(tensor).pieces[0];
        for (AffineExpr &expr : now.index) {
          expr = expr.replaceDims(index);
        }
        tensor = now.source;
        index = now.index;
      }
    };
    for (Access::Piece &piece : access.pieces) {
      redirect(piece.source, piece.index);
    }
    for (Access::Lookup &lookup : access.lookups) {
      redirect(lookup.indices, lookup.index);
    }
    access.simplify();
    Type element = getElementTypeOrSelf(result);
    if (isThin(result)) {
      Value matrix = emit(fold(access, op->getContext()), op, element);
      folded[result] = matrix;
      return;
    }
    Value replacement = emit(access, op, element);
    int64_t weight = getWeight(result);
    weights[replacement] = weight;
    result.replaceAllUsesWith(replacement);
  }

  /// Lays out `terms` values for each element of an op's result, with the more
  /// numerous of the two in the tiles.
  class Stack {
  public:
    Stack(Operation *op, int64_t terms) : terms(terms) {
      ArrayRef<int64_t> kept = getShape(op->getResult(0));
      SmallVector<AffineExpr> d = getDims(op->getContext(), 3);
      Shape stacked = join(Shape{terms}, foldShape(kept));
      Shape spread = join(Shape{countElements(kept)}, foldShape(terms));
      if (countPages(stacked) <= countPages(spread)) {
        shape = stacked;
        axes = {0};
        index = unfoldIndex({d[1], d[2]}, ArrayRef(shape).drop_front(), kept);
        term = d[0];
      } else {
        shape = spread;
        axes = {1, 2};
        index = splitIndex(d[0], kept);
        term = d[1] * shape[2] + d[2];
      }
    }

    /// Reads `source` at `place`, and `neutral` past the last term.
    Access read(const Access &source, ArrayRef<AffineExpr> place,
                TypedAttr neutral) const {
      Access access = source.at(shape, place);
      access.pieces[0].guard.push_back({terms - 1 - term, false});
      access.pieces.push_back({nullptr, neutral, {}, {}});
      access.simplify();
      return access;
    }

    int64_t terms;
    Shape shape;
    Shape axes;
    /// The result's index and the term's number, at each place of `shape`.
    SmallVector<AffineExpr> index;
    AffineExpr term;
  };

  void finish(GraphBuilder &b, Operation *op, const Stack &stack, Value total) {
    Value result = op->getResult(0);
    Shape matrix = foldShape(getShape(result));
    folded[result] =
        stack.axes.size() == 1
            ? b.reshape(total, matrix)
            : b.remap(matrix, Source{total, unfoldIndex(b.getDims(2), matrix,
                                                        getShape(total))});
  }

  void rewriteReduction(Operation *op) {
    Value input = op->getOperand(0);
    ArrayRef<int64_t> axes = cast<core::ReduceOp>(op).getAxes();
    Shape lengths = pick(getShape(input), axes);
    Stack stack(op, countElements(lengths));
    SmallVector<AffineExpr> place = stack.index;
    for (auto [axis, position] :
         llvm::zip(axes, splitIndex(stack.term, lengths))) {
      place[axis] = position;
    }
    Fn combiner = cast<core::ReduceOp>(op).getFn();
    Type element = getElementTypeOrSelf(input);
    Value terms =
        emit(stack.read(read(input), place, getIdentity(combiner, element)), op,
             element);
    GraphBuilder b(op);
    finish(b, op, stack, b.reduce(combiner, terms, stack.axes));
  }

  static bool isWasteful(core::ContractOp op) {
    int64_t excess = 0;
    for (Value tensor : std::array<Value, 3>{op.getLhs(), op.getRhs(), op}) {
      excess += countPadded(getShape(tensor)) -
                kMostProductWaste * countElements(getShape(tensor));
    }
    return excess > kSlack;
  }

  void rewriteProduct(core::ContractOp op) {
    Stack stack(op, getShape(op.getLhs()).back());
    GraphBuilder b(op);
    auto factors = [&](Value operand, int depthAxis) {
      SmallVector<AffineExpr> place = stack.index;
      place.end()[depthAxis] = stack.term;
      Type element = getElementTypeOrSelf(operand);
      Value tensor = emit(
          stack.read(read(operand), place, b.getBuilder().getZeroAttr(element)),
          op, element);
      return b.cast(tensor, widen(element));
    };
    Value lhs = factors(op.getLhs(), -1);
    Value total =
        b.reduce(Fn::Add, b.apply(Fn::Multiply, lhs, factors(op.getRhs(), -2)),
                 stack.axes);
    finish(b, op, stack, b.cast(total, op.getType().getElementType()));
  }

  DenseMap<Value, Value> folded;
  DenseMap<Value, int64_t> weights;
};

} // namespace

bool foldThinShapes(func::FuncOp program) { return Folder().run(program); }

} // namespace mlir::tt
