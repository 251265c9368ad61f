#include "compiler/Conversion/CoreToTile/SpaceWriter.h"

namespace mlir::tt {

using namespace tile;

static Value createRemap(TileBuilder &b, const Access &access) {
  const Access::Piece &first = access.pieces[0];
  Type element =
      first.source ? getElementType(first.source) : first.fill.getType();
  return access.createRemap(b, b.getLoc(),
                            RankedTensorType::get(access.shape, element));
}

Value createView(TileBuilder &b, const Access &access) {
  return access.isIdentity() ? access.pieces[0].source : createRemap(b, access);
}

SpaceWriter::SpaceWriter(TileBuilder &b, ProgramOp program,
                         const IndexSpace &space)
    : b(b), program(program), space(space), views(space.nodes.size()),
      pages(space.nodes.size()) {
  for (auto [view, node] : llvm::zip(views, space.nodes)) {
    if (node.kind == Node::Kind::Load) {
      view = createView(b, node.access);
    }
  }
  if (space.destination) {
    Access access = space.destination->access;
    if (!space.destination->isUpdate) {
      access.pieces[0].source =
          ResultOp::create(b, program.getType().dropEncoding());
    }
    destination = createRemap(b, access);
  }
}

void SpaceWriter::enterRow(const Exprs &tile, Looper given) {
  row = Scope(tile);
  looper = std::move(given);
  // Loads that stand together share a barrier. Those of an epilogue must not
  // hold up its product's.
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
}

SpaceWriter::Scope SpaceWriter::enterStep(const Exprs &step) const {
  Scope scope{row.tile};
  for (auto [dim, position] : llvm::zip(space.reducedDims, step)) {
    scope.tile[dim] = position;
  }
  return scope;
}

Value SpaceWriter::evaluateAt(const Exprs &tile, Looper given) {
  enterRow(tile, std::move(given));
  return evaluate(space.nodes.size() - 1, row);
}

Indexed SpaceWriter::store(Scope &scope) {
  Value result = evaluate(space.nodes.size() - 1, scope);
  return write(b.pack(result, space.nodes.back().type), scope.tile);
}

Indexed SpaceWriter::write(Value packed, const Exprs &tile) {
  if (destination) {
    return b.indexed<ScatterOp>({}, {packed, destination}, tile);
  }
  StoreOp op = b.store(packed, tile);
  op.setGridAttr(regrid);
  return op;
}

Value SpaceWriter::load(unsigned id, const Exprs &tile) {
  LoadOp op = b.load(views[id], tile);
  op.setFirstRow(space.nodes[id].read.extent.firstRow);
  op.setFirstColumn(space.nodes[id].read.extent.firstColumn);
  op.setGridAttr(regrid);
  return op;
}

Value SpaceWriter::evaluate(unsigned id, Scope &given) {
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

Value SpaceWriter::create(unsigned id, Scope &scope) {
  const Node &node = space.nodes[id];
  switch (node.kind) {
  case Node::Kind::Fill:
    return b.fill(node.access.pieces[0].fill, node.type);
  case Node::Kind::Load:
    return unpack(pages[id] ? pages[id] : load(id, scope.tile),
                  node.read.extent);
  case Node::Kind::Apply:
    return b.apply(cast<core::ElementwiseOp>(node.op).getFn(),
                   llvm::map_to_vector(node.operands,
                                       [&](unsigned operand) {
                                         return evaluate(operand, scope);
                                       }),
                   node.type);
  default:
    return looper(node);
  }
}

Value SpaceWriter::unpack(Value loaded, TileRead::Extent extent) {
  Value tile = b.unpack(loaded, b.constant(0));
  for (auto [repeats, lines] : {std::pair(extent.firstColumn, Line::Columns),
                                std::pair(extent.firstRow, Line::Rows)}) {
    tile = repeats ? BroadcastOp::create(b, tile, lines, IntegerAttr()) : tile;
  }
  return tile;
}

} // namespace mlir::tt
