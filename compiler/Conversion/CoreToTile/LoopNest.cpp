// The cores share the rows of the index space. Within a row, each reduction is
// a loop over its tiles, and so is a result that has a tile for each.
#include "compiler/Conversion/CoreToTile/Steps.h"
#include "compiler/Dialect/Tile/TileBuilder.h"

namespace mlir::tt {
namespace {

using namespace tile;
using Node = IndexSpace::Node;

class NestBuilder {
public:
  NestBuilder(ProgramOp program, const IndexSpace &space)
      : b(program), program(program), space(space), views(space.nodes.size()),
        pages(space.nodes.size()) {
    b.setInsertionPointToEnd(program.getBody());
  }

  void build() {
    if (space.isMove()) {
      return buildMove();
    }
    Shape grid = space.getRowGrid();
    for (auto [id, node] : llvm::enumerate(space.nodes)) {
      if (node.kind == Node::Kind::Load) {
        views[id] = createView(node.access);
      } else if (node.kind == Node::Kind::Product) {
        lhs = createView(space.factors->lhs);
        rhs = createView(space.factors->rhs);
        // The space has the product's tiles, in order.
        grid = getTileGrid(getShape(node.op->getResult(0)));
      }
    }
    if (grid != space.getRowGrid()) {
      regrid = b.getDenseI64ArrayAttr(grid);
    }
    b.parallel(grid, [&](const Exprs &tile) { buildRow(tile); });
  }

private:
  /// The values in DST at one tile of the space.
  struct Scope {
    explicit Scope(Exprs tile = {}) : tile(std::move(tile)) {}

    Exprs tile;
    DenseMap<unsigned, Value> values;
  };

  Value createView(const Access &access) {
    const Access::Piece &first = access.pieces[0];
    if (access.isIdentity()) {
      return first.source;
    }
    Type element =
        first.source ? getElementType(first.source) : first.fill.getType();
    return access.createRemap(b, b.getLoc(),
                              RankedTensorType::get(access.shape, element));
  }

  void buildMove() {
    Access access = space.nodes[0].access;
    if (!hasTiledLayout(program.getType())) {
      access = overShards(access, program.getType());
    }
    Value view = createView(access);
    b.parallel(program.getResultGrid(), [&](const Exprs &tile) {
      if (!space.transposes) {
        b.store(b.load(view, tile), tile);
        return;
      }
      Exprs mirror = tile;
      std::swap(mirror.end()[-1], mirror.end()[-2]);
      UnpackOp turned = b.unpack(b.load(view, mirror), b.constant(0));
      turned.setTransposed(true);
      b.store(b.pack(turned), tile);
    });
  }

  void buildRow(const Exprs &tile) {
    row.tile = tile;
    // Loads that stand together share a barrier.
    for (auto [id, node] : llvm::enumerate(space.nodes)) {
      if (node.kind == Node::Kind::Load && !node.varies && !space.factors) {
        pages[id] = load(id, tile);
      }
    }
    for (auto [id, node] : llvm::enumerate(space.nodes)) {
      if (node.op && !node.varies) {
        evaluate(id, row);
      }
    }
    auto store = [&](Scope &scope) {
      Value result = evaluate(space.nodes.size() - 1, scope);
      b.store(b.pack(result, space.nodes.back().type), scope.tile)
          .setGridAttr(regrid);
    };
    if (!space.resultHasSteps) {
      return store(row);
    }
    b.loop(space.getStepGrid(), [&](const Exprs &step) {
      Scope scope = enterStep(step);
      store(scope);
    });
  }

  Scope enterStep(const Exprs &step) const {
    Scope scope{row.tile};
    for (auto [dim, position] : llvm::zip(space.reducedDims, step)) {
      scope.tile[dim] = position;
    }
    return scope;
  }

  Value load(unsigned id, const Exprs &tile) {
    LoadOp op = b.load(views[id], tile);
    op.setFirstRow(space.nodes[id].read.extent.firstRow);
    op.setFirstColumn(space.nodes[id].read.extent.firstColumn);
    op.setGridAttr(regrid);
    return op;
  }

  Value evaluate(unsigned id, Scope &given) {
    const Node &node = space.nodes[id];
    // What an op gives for a whole row is computed once, outside the loops.
    Scope &scope = node.op && !node.varies ? row : given;
    if (Value known = scope.values.lookup(id)) {
      return known;
    }
    Location outer = b.getLoc();
    b.setLoc(node.op ? node.op->getLoc() : outer);
    Value value = create(id, scope);
    b.setLoc(outer);
    return scope.values[id] = value;
  }

  Value create(unsigned id, Scope &scope) {
    const Node &node = space.nodes[id];
    switch (node.kind) {
    case Node::Kind::Fill:
      return b.fill(node.access.pieces[0].fill, node.type);
    case Node::Kind::Load:
      return unpack(pages[id] ? pages[id] : load(id, scope.tile),
                    node.read.extent);
    case Node::Kind::Apply:
      return apply(cast<core::ElementwiseOp>(node.op).getFn(),
                   llvm::map_to_vector(node.operands,
                                       [&](unsigned operand) {
                                         return evaluate(operand, scope);
                                       }),
                   node.type);
    case Node::Kind::Reduce:
      return reduce(node);
    case Node::Kind::Product:
      return multiply(node);
    }
  }

  Value unpack(Value loaded, TileRead::Extent extent) {
    Value tile = b.unpack(loaded, b.constant(0));
    for (auto [repeats, lines] : {std::pair(extent.firstColumn, Line::Columns),
                                  std::pair(extent.firstRow, Line::Rows)}) {
      tile =
          repeats ? BroadcastOp::create(b, tile, lines, IntegerAttr()) : tile;
    }
    return tile;
  }

  ApplyOp apply(Fn fn, ValueRange operands, LaneType type) {
    ApplyOp op = b.apply(fn, operands, type);
    op.setPlain(program.getFastMath() && isFloat(type) &&
                llvm::is_contained({Fn::Add, Fn::Subtract, Fn::Multiply}, fn));
    return op;
  }

  Value reduce(const Node &node) {
    Fn fn = cast<core::ReduceOp>(node.op).getFn();
    LaneType wide = isFloat(node.type) ? LaneType::F32 : node.type;
    TypedAttr identity = getIdentity(fn, getScalarType(b.getContext(), wide));
    Value total = b.accumulate(
        space.getStepGrid(), b.fill(identity, wide),
        [&](const Exprs &step, Value soFar) {
          Scope scope = enterStep(step);
          Value term = b.convert(evaluate(node.operands[0], scope), wide);
          ApplyOp next =
              apply(fn, {soFar, mask(term, scope.tile, identity)}, wide);
          // A sum starts from +0, so it has no -0 to keep.
          next.setPlain(next.getPlain() || (fn == Fn::Add && isFloat(wide)));
          return next;
        });
    // The result fills the reduced axes, so later steps need no broadcast.
    for (auto [axis, lines] :
         {std::pair(0, Line::Rows), std::pair(1, Line::Columns)}) {
      if (isReduced(axis)) {
        total = ReduceOp::create(b, total, fn, lines, IntegerAttr());
      }
    }
    return b.convert(total, node.type);
  }

  /// Whether a tile's rows (0) or its columns (1) are reduced.
  bool isReduced(int axis) const {
    return llvm::is_contained(space.reducedDims,
                              std::ssize(space.shape) - 2 + axis);
  }

  Value mask(Value term, const Exprs &tile, TypedAttr identity) {
    Shape size(2, kTileSide);
    Exprs index(2, b.constant(0));
    for (int axis : {0, 1}) {
      if (int64_t length = space.shape.end()[axis - 2];
          isReduced(axis) && length % kTileSide != 0) {
        size[axis] = length;
        index[axis] = tile.end()[axis - 2];
      }
    }
    if (size == Shape(2, kTileSide)) {
      return term;
    }
    auto op = b.indexed<MaskOp>(term.getType(), term, index);
    op.setSize(size);
    op.setValueAttr(identity);
    return op;
  }

  Value multiply(const Node &node) {
    auto op = cast<core::ContractOp>(node.op);
    bool transposed = space.factors->transposed;
    Value sums =
        b.accumulate(countTiles(op.getDepth()), b.zeros(),
                     [&](const Exprs &k, Value soFar) -> Value {
                       Exprs left = row.tile;
                       Exprs right = row.tile;
                       left.back() = right.end()[-2] = k[0];
                       if (transposed) {
                         std::swap(right.end()[-1], right.end()[-2]);
                       }
                       LoadOp x = b.load(lhs, left);
                       LoadOp y = b.load(rhs, right);
                       AffineExpr first = b.constant(0);
                       if (op.isExact()) {
                         auto exact = b.indexed<ExactProductOp>(
                             soFar.getType(),
                             {soFar, b.unpack(x, first, LaneType::F32),
                              b.unpack(y, first, LaneType::F32)},
                             k);
                         exact.setSize(getShape(op.getLhs()).take_back(2));
                         return exact;
                       }
                       if (op.getDepth() % kTileSide != 0) {
                         x.setZero(Line::Columns);
                         y.setZero(transposed ? Line::Columns : Line::Rows);
                       }
                       ProductOp product = b.product(soFar, x, first, y, first);
                       product.setTransposed(transposed);
                       return product;
                     });
    // It is rounded as if it had been stored, so that fusing changes nothing.
    bool packerRounds = program.getFastMath() && space.nodes.size() == 1;
    return packerRounds ? sums : b.convert(sums, node.type);
  }

  TileBuilder b;
  ProgramOp program;
  const IndexSpace &space;
  /// By node: what a load reads, and its tile if that is one for the whole row.
  SmallVector<Value> views;
  SmallVector<Value> pages;
  Value lhs;
  Value rhs;
  DenseI64ArrayAttr regrid;
  Scope row;
};

} // namespace

void buildLoopNest(tile::ProgramOp program, const IndexSpace &space) {
  NestBuilder(program, space).build();
}

} // namespace mlir::tt
