#pragma once

#include "compiler/Analysis/Attention.h"
#include "compiler/Analysis/Destination.h"

namespace mlir::tt {

/// How a group of core ops lies over one space of indices, so that one loop
/// nest can compute it. Fusion asks whether a group has one, and
/// --convert-core-to-tile writes the loops.
///
/// It is found by walking from the result toward the inputs with an index
/// function in hand. A remap only changes that function, so a reshape or a
/// broadcast between two ops costs nothing. All reductions run along the same
/// dimensions, and the tiles that differ only in those form a *row*.
struct IndexSpace {
  /// An op, at one function of the space's indices.
  struct Node {
    /// The last is the `mixed`, `total` or `top` of an attention.
    enum class Kind : uint8_t { Load, Fill, Apply, Reduce, Product, Attended };

    Kind kind;
    LaneType type;
    Operation *op = nullptr;
    SmallVector<unsigned, 3> operands = {};
    /// Of a load or a fill.
    Access access = {};
    TileRead read = {};
    /// Whether it changes along a row, or across an attention's result.
    bool varies = false;
  };

  /// The operands of products that share their lhs. They read whole tiles.
  struct Factors {
    Access lhs;
    /// In the order of the nodes.
    SmallVector<Access, 1> rhs;
    /// Whether those are over [batch..., N, K].
    bool transposed;
    /// In place of `lhs`, for the queries of an attention, or a norm of few
    /// rows.
    std::shared_ptr<const IndexSpace> computedLhs = nullptr;
  };

  /// An attention, whose result has this space. Its scores have their own.
  struct Attending {
    Attention ops;
    std::shared_ptr<const IndexSpace> scores;
    Access values;
  };

  /// Nothing if `root` and the `isFused` ops before it do not fit one dispatch.
  static std::optional<IndexSpace> find(Value root,
                                        function_ref<bool(Operation *)> isFused,
                                        const Target &target);

  /// Whether it only moves data.
  bool isMove() const {
    return nodes.size() == 1 && nodes[0].kind == Node::Kind::Load;
  }

  /// The spaces directly within it.
  SmallVector<const IndexSpace *, 1> getParts() const;

  /// In tiles: the rows, and the steps along each.
  Shape getRowGrid() const;
  Shape getStepGrid() const;

  Shape shape;
  Axes reducedDims;
  /// Operands come before their users, and so the result is last.
  std::vector<Node> nodes;
  /// Whether the result has a tile for each step, and not one for each row.
  bool resultHasSteps = false;
  /// Whether it is a move whose load is to be transposed.
  bool transposes = false;
  std::optional<Factors> factors;
  std::optional<Attending> attention;
  /// Where the tiles go, if the space is not that of the result.
  std::optional<Destination> destination;
};

/// Whether each core has room for all of a product's lhs, so that the product's
/// own dispatch could compute that.
bool canHavePrologue(core::ContractOp op);

} // namespace mlir::tt
