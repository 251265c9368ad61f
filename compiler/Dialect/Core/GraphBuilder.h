#pragma once

#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Support/Indexing.h"

namespace mlir::tt {

/// The type in which to compute from `operand` a result of type `result`, so
/// that nothing is lost which the result could hold.
Type getComputeType(Type operand, Type result);

/// The type in which a composite op computes: f64 or f32.
Type getRealType(Operation *op);

/// Converts every element as `ttir.typecast` does, and drops any encoding.
DenseElementsAttr castElements(DenseElementsAttr elements, Type type);

/// Conditions on the index of a remap's result, all of which must hold.
class Guard {
public:
  void requireNonNegative(AffineExpr expr) { add(expr, /*isZero=*/false); }
  void requireZero(AffineExpr expr) { add(expr, /*isZero=*/true); }

  /// Requires `begin <= position < end`, leaving out what is already implied by
  /// `0 <= position < length`.
  void requireWithin(AffineExpr position, int64_t length, int64_t begin,
                     int64_t end);

  bool alwaysHolds() const { return constraints.empty(); }
  IntegerSet get(MLIRContext *context, unsigned rank, unsigned symbols) const;

private:
  void add(AffineExpr expr, bool isZero);

  SmallVector<AffineExpr> constraints;
  SmallVector<bool> equalities;
};

/// One source of a remap: the element to read, and where to choose it.
struct Source {
  Value tensor;
  SmallVector<AffineExpr> index = {};
  Guard guard = {};
};

/// Gives a remap its next symbol: an element of `tensor`, from 0 to `limit`.
struct Lookup {
  Value tensor;
  SmallVector<AffineExpr> index;
  int64_t limit;
};

/// Builds the core ops that replace one op, each with that op's location and
/// inherited attributes. A step that would change nothing builds nothing, and
/// one that reads or gives an empty tensor builds a constant. The import
/// overrides the virtual steps, to build TTIR.
class GraphBuilder {
public:
  explicit GraphBuilder(Operation *original);
  /// Builds before another op than the original.
  GraphBuilder(Operation *original, Operation *before)
      : GraphBuilder(original) {
    builder.setInsertionPoint(before);
  }
  virtual ~GraphBuilder() = default;

  /// A tensor, or a number that takes the type of the tensors beside it.
  struct Operand {
    Operand(Value tensor) : tensor(tensor) {}
    Operand(double number) : number(number) {}

    Value tensor;
    double number = 0;
  };

  MLIRContext *getContext() { return builder.getContext(); }
  Builder &getBuilder() { return builder; }
  Type getI1() { return builder.getI1Type(); }
  Type getI32() { return builder.getI32Type(); }
  SmallVector<AffineExpr> getDims(int64_t rank) {
    return tt::getDims(getContext(), rank);
  }
  AffineExpr getSymbol(unsigned i) { return builder.getAffineSymbolExpr(i); }
  AffineExpr getConstant(int64_t i) { return builder.getAffineConstantExpr(i); }

  template <typename Op, typename... Args> Op create(Args &&...args) {
    Op op =
        Op::create(builder, original->getLoc(), std::forward<Args>(args)...);
    inherit(op);
    return op;
  }

  virtual Value constant(DenseElementsAttr value);
  /// Converts the values, which are in row-major order, to `type`.
  Value constant(ArrayRef<int64_t> shape, Type type, ArrayRef<int64_t> values);
  Value constant(ArrayRef<int64_t> shape, Type type, ArrayRef<double> values);
  /// A tensor of rank 0.
  Value scalar(TypedAttr value, Type type);
  Value scalar(double value, Type type);
  Value zeros(ArrayRef<int64_t> shape, Type type);
  /// The row-major position of each element.
  Value iota(ArrayRef<int64_t> shape, Type type);

  virtual Value cast(Value value, Type type);
  virtual Value bitcast(Value value, Type type);
  /// Positions along an axis of `length`, in i32: -1 for any that is negative,
  /// as a 32-bit one is if its top bit is set, and at most `length - 1`.
  Value position(Value positions, int64_t length);

  /// An elementwise op. The operands broadcast, and apart from a condition they
  /// must have one element type.
  virtual Value applyToList(Fn fn, ArrayRef<Operand> operands);
  Value apply(Fn fn, auto... operands) {
    return applyToList(fn, {Operand(operands)...});
  }

  /// Keeps the axes, which must be ascending.
  virtual Value reduce(Fn combiner, Value input, ArrayRef<int64_t> axes);
  Value mean(Value input, ArrayRef<int64_t> axes);
  /// Gives i32, and keeps the axes.
  Value argmax(Value input, ArrayRef<int64_t> axes);

  /// As `ttir.matmul`, on any operands that it accepts.
  Value matmul(Value a, Value b, bool transposeA, bool transposeB, Type result);

  Value remap(ArrayRef<int64_t> shape, ArrayRef<Source> sources,
              ArrayRef<Lookup> lookups = {});
  Value view(Value input, const View &view);
  virtual Value reshape(Value input, ArrayRef<int64_t> shape);
  virtual Value permute(Value input, ArrayRef<int64_t> order);
  virtual Value broadcast(Value input, ArrayRef<int64_t> shape);
  Value slice(Value input, int64_t axis, int64_t begin, int64_t length);
  virtual Value concat(ValueRange inputs, int64_t axis);
  /// Lays all the elements along one axis of a tensor of `rank`.
  Value along(Value vector, int64_t axis, int64_t rank);

protected:
  virtual void inherit(Operation *op);

  OpBuilder builder;
  Operation *original;
};

} // namespace mlir::tt
