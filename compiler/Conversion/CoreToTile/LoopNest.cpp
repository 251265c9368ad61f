// The cores share the rows of the index space. Within a row, each reduction is
// a loop over its tiles, and so is a result that has a tile for each.
#include "compiler/Conversion/CoreToTile/SpaceWriter.h"
#include "compiler/Conversion/CoreToTile/Steps.h"

namespace mlir::tt {
namespace {

using namespace tile;
using Node = IndexSpace::Node;

class NestBuilder {
public:
  NestBuilder(TileBuilder &b, ProgramOp program, const IndexSpace &space)
      : b(b), program(program), space(space), writer(b, program, space) {}

  void build() {
    if (space.isMove()) {
      return buildMove();
    }
    Shape grid = space.getRowGrid();
    for (const Node &node : space.nodes) {
      if (node.kind == Node::Kind::Product) {
        rhs.push_back(createView(b, space.factors->rhs[products.size()]));
        products.push_back(cast<core::ContractOp>(node.op));
        // The space has the product's tiles, in order.
        grid = getTileGrid(getShape(products.back()));
      }
    }
    if (space.factors && space.factors->computedLhs) {
      prologue = std::make_unique<NestBuilder>(b, program,
                                               *space.factors->computedLhs);
    } else if (space.factors) {
      lhs = createView(b, space.factors->lhs);
    }
    if (grid != space.getRowGrid()) {
      writer.regrid = b.getDenseI64ArrayAttr(grid);
    }
    b.parallel(grid, [&](const Exprs &tile) { buildRow(tile); });
  }

private:
  void buildMove() {
    Value view = writer.getView(0);
    Shape grid = getTileGrid(space.shape);
    if (!hasTiledLayout(program.getType())) {
      view =
          createView(b, overShards(space.nodes[0].access, program.getType()));
      grid = program.getResultGrid();
    }
    b.parallel(grid, [&](const Exprs &tile) {
      if (!space.transposes) {
        writer.write(b.load(view, tile), tile);
        return;
      }
      Exprs mirror = tile;
      std::swap(mirror.end()[-1], mirror.end()[-2]);
      UnpackOp turned = b.unpack(b.load(view, mirror), b.constant(0));
      turned.setTransposed(true);
      writer.write(b.pack(turned), tile);
    });
  }

  void enterRow(const Exprs &tile) {
    writer.enterRow(tile, [&](const Node &node) {
      return node.kind == Node::Kind::Reduce ? reduce(node) : multiply(node);
    });
  }

  /// All of a space that is one row, for a product to sum along.
  Value collectRow() {
    enterRow(Exprs(space.shape.size(), b.constant(0)));
    return b.collect(space.getStepGrid(), [&](const Exprs &step) {
      SpaceWriter::Scope scope = writer.enterStep(step);
      return b.pack(mask(writer.evaluate(space.nodes.size() - 1, scope),
                         scope.tile, b.getZeroAttr(b.getBF16Type())));
    });
  }

  void buildRow(const Exprs &tile) {
    if (prologue) {
      lhs = prologue->collectRow();
    }
    enterRow(tile);
    if (!space.resultHasSteps) {
      writer.store(writer.row);
      return;
    }
    b.loop(space.getStepGrid(), [&](const Exprs &step) {
      SpaceWriter::Scope scope = writer.enterStep(step);
      writer.store(scope);
    });
  }

  Value reduce(const Node &node) {
    Fn fn = cast<core::ReduceOp>(node.op).getFn();
    LaneType wide = isFloat(node.type) ? LaneType::F32 : node.type;
    TypedAttr identity = getIdentity(fn, getScalarType(b.getContext(), wide));
    Value total = b.accumulate(
        space.getStepGrid(), b.fill(identity, wide),
        [&](const Exprs &step, Value soFar) {
          SpaceWriter::Scope scope = writer.enterStep(step);
          Value term =
              b.convert(writer.evaluate(node.operands[0], scope), wide);
          ApplyOp next =
              b.apply(fn, {soFar, mask(term, scope.tile, identity)}, wide);
          // A sum starts from +0, so it has no -0 to keep.
          next.setPlain(fn == Fn::Add && isFloat(wide));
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
    return size == Shape(2, kTileSide) ? term
                                       : b.mask(term, index, size, identity);
  }

  Value multiply(const Node &node) {
    // One loop computes them all.
    if (sums.empty()) {
      SmallVector<Value> zeros;
      std::generate_n(std::back_inserter(zeros), products.size(),
                      [&] { return b.zeros(); });
      sums = b.loop(countTiles(products[0].getDepth()), zeros,
                    [&](const Exprs &k, ValueRange soFar) {
                      return addProducts(k[0], soFar);
                    });
    }
    Value own = sums[llvm::find(products, node.op) - products.begin()];
    // It is rounded as if it had been stored, so that fusing changes nothing.
    bool packerRounds = program.getFastMath() && space.nodes.size() == 1;
    return packerRounds ? own : b.convert(own, node.type);
  }

  SmallVector<Value> addProducts(AffineExpr k, ValueRange soFar) {
    bool transposed = space.factors->transposed;
    Exprs left = writer.row.tile;
    Exprs right = left;
    left.back() = right.end()[-2] = k;
    if (transposed) {
      std::swap(right.end()[-1], right.end()[-2]);
    }
    Value x = prologue ? lhs : b.load(lhs, left);
    AffineExpr first = b.constant(0);
    SmallVector<Value> next;
    for (auto [op, view, sum] : llvm::zip(products, rhs, soFar)) {
      LoadOp y = b.load(view, right);
      if (op.isExact()) {
        auto exact =
            b.indexed<ExactProductOp>(sum.getType(),
                                      {sum, b.unpack(x, first, LaneType::F32),
                                       b.unpack(y, first, LaneType::F32)},
                                      k);
        exact.setSize(getShape(op.getLhs()).take_back(2));
        return {exact};
      }
      if (op.getDepth() % kTileSide != 0) {
        if (!prologue) {
          x.getDefiningOp<LoadOp>().setZero(Line::Columns);
        }
        y.setZero(transposed ? Line::Columns : Line::Rows);
      }
      ProductOp product = b.product(sum, x, prologue ? k : first, y, first);
      product.setTransposed(transposed);
      product.setUncheckedRhs(op.getUncheckedRhs());
      next.push_back(product);
    }
    return next;
  }

  TileBuilder &b;
  ProgramOp program;
  const IndexSpace &space;
  SpaceWriter writer;
  SmallVector<core::ContractOp> products;
  std::unique_ptr<NestBuilder> prologue;
  /// A tensor, or the pages that the prologue gives.
  Value lhs;
  /// By product.
  SmallVector<Value> rhs;
  SmallVector<Value> sums;
};

} // namespace

void buildLoopNest(tile::ProgramOp program, const IndexSpace &space) {
  TileBuilder b(program);
  b.setInsertionPointToEnd(program.getBody());
  NestBuilder(b, program, space).build();
}

} // namespace mlir::tt
