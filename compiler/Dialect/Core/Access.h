#pragma once

#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Support/IndexDomain.h"
#include "compiler/Support/Indexing.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tt {

/// Holds where `expr` is zero, or where it is not negative.
struct Constraint {
  AffineExpr expr;
  bool isEquality;
  bool operator==(const Constraint &) const = default;
};

/// Where each element of an index space comes from: a `core.remap` as a value
/// that can be composed and simplified.
struct Access {
  /// The first piece whose guard holds supplies the element: from `source` at
  /// `index`, or `fill` if there is no source.
  struct Piece {
    Value source;
    TypedAttr fill;
    SmallVector<AffineExpr> index;
    SmallVector<Constraint> guard;
    bool operator==(const Piece &) const = default;
  };

  /// Symbol k is an element of the k-th lookup's tensor, clamped to `limit`.
  struct Lookup {
    Value indices;
    SmallVector<AffineExpr> index;
    int64_t limit;
    bool operator==(const Lookup &) const = default;
  };

  /// Reads `source` at `index`.
  static Access of(Value source, ArrayRef<int64_t> shape,
                   ArrayRef<AffineExpr> index);
  /// What a `core.remap` does.
  static Access ofRemap(Operation *remap);

  /// Reads this access's own index space at `index`, from a new one.
  Access at(ArrayRef<int64_t> newShape, ArrayRef<AffineExpr> index) const;

  /// Replaces one piece's source by the access that computes it.
  std::optional<Access> inlineSource(unsigned piece, const Access &inner) const;

  /// Follows it through the remaps that it reads, while it stays plain.
  Access composePlainly() const;

  /// Simplifies the indices, and drops guards and pieces that decide nothing.
  void simplify();

  /// Whether it is one source, with no guard or lookup.
  bool isPlain() const;
  bool isIdentity() const;
  /// Whether an expression has grown past what is worth planning. Each reshape
  /// that follows a permutation can double them.
  bool isTooIntricate() const;
  bool dependsOn(unsigned dim) const;
  IndexDomain getDomain() const;

  Value createRemap(OpBuilder &builder, Location loc,
                    RankedTensorType type) const;

  bool operator==(const Access &) const = default;

  SmallVector<int64_t> shape;
  SmallVector<Piece, 1> pieces;
  SmallVector<Lookup, 0> lookups;
};

/// What one kernel has room for.
constexpr size_t kMaxPieces = 8;
constexpr size_t kMaxLookups = 3;

} // namespace mlir::tt
