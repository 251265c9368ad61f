#pragma once

#include "compiler/Analysis/IndexSpace.h"
#include "compiler/Dialect/Tile/TileBuilder.h"

namespace mlir::tt {

/// Writes the loads and the elementwise math of one index space.
class SpaceWriter {
public:
  using Node = IndexSpace::Node;
  using Exprs = tile::Exprs;

  /// The values in DST at one tile of the space.
  struct Scope {
    explicit Scope(Exprs tile = {}) : tile(std::move(tile)) {}

    Exprs tile;
    DenseMap<unsigned, Value> values;
  };

  /// Gives the nodes that take loops: reductions, products and attention.
  using Looper = std::function<Value(const Node &)>;

  /// Must be made before the program's loops, where it puts its views.
  SpaceWriter(tile::TileBuilder &b, tile::ProgramOp program,
              const IndexSpace &space);

  /// Computes what is the same along a row.
  void enterRow(const Exprs &tile, Looper looper);
  Scope enterStep(const Exprs &step) const;
  Value evaluate(unsigned node, Scope &scope);
  /// The result, of a space in which nothing is reduced.
  Value evaluateAt(const Exprs &tile, Looper looper);

  /// Writes a tile of the result. `store` first computes it.
  tile::Indexed store(Scope &scope);
  tile::Indexed write(Value pages, const Exprs &tile);

  /// By node: what a load reads.
  Value getView(unsigned node) const { return views[node]; }

  Scope row;
  /// The grid in which indices count, where that is not the space's own.
  DenseI64ArrayAttr regrid;

private:
  Value load(unsigned id, const Exprs &tile);
  Value create(unsigned id, Scope &scope);
  Value unpack(Value loaded, TileRead::Extent extent);

  tile::TileBuilder &b;
  tile::ProgramOp program;
  const IndexSpace &space;
  Looper looper;
  SmallVector<Value> views;
  /// By node: a load's tile, if that is one for the whole row.
  SmallVector<Value> pages;
  Value destination;
};

/// The tensor, or a remap of tensors, for loads of an access.
Value createView(tile::TileBuilder &b, const Access &access);

} // namespace mlir::tt
