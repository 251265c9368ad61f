#include "compiler/Analysis/IndexSpace.h"

#include "compiler/Dialect/TTKernel/TTKernelAttrs.h"

namespace mlir::tt {
namespace {

using Node = IndexSpace::Node;
using Index = SmallVector<AffineExpr>;

// What the processors' instruction memories have room for.
constexpr size_t kMaxNodes = 48;
constexpr int kMaxLoads = 10;
constexpr int kMaxGathers = 2;
constexpr int kMaxReductions = 4;

/// Circular buffers: for the result and for spills of values with one use, and
/// for a product's operands, partial sums and guard.
constexpr int kSpareBuffers = 6;
constexpr int kProductBuffers = 11;

class Finder {
public:
  Finder(function_ref<bool(Operation *)> isFused, const Target &target)
      : isFused(isFused), target(target), context(target.chip.getContext()) {}

  std::optional<IndexSpace> build(Value value) {
    root = value;
    ArrayRef<int64_t> shape = getTensorType(root).getShape();
    Shape resultShape = space.shape = atLeast2D(shape);
    std::optional<unsigned> result =
        visit(root, getDims(context, shape.size(),
                            resultShape.size() - shape.size()));
    auto kept = llvm::count_if(
        space.reducedDims, [&](unsigned dim) { return resultShape[dim] > 1; });
    space.resultHasSteps = kept != 0;
    if (!result || (space.factors && !space.reducedDims.empty()) ||
        (kept != 0 && kept != std::ssize(space.reducedDims)) || !planLoads() ||
        !fitsBuffers()) {
      return std::nullopt;
    }
    return std::move(space);
  }

private:
  Operation *getFusedOp(Value value) const {
    Operation *op = value.getDefiningOp();
    return op && isFused(op) ? op : nullptr;
  }

  /// The node for `value` at `index`, a function of the space's indices.
  std::optional<unsigned> visit(Value value, const Index &index) {
    AffineMap map = IndexDomain{space.shape}.simplify(
        AffineMap::get(space.shape.size(), 0, index, context));
    if (auto known = visited.find({value, map}); known != visited.end()) {
      return known->second;
    }
    std::optional<unsigned> node = create(value, Index(map.getResults()));
    if (!node || space.nodes.size() > kMaxNodes) {
      return std::nullopt;
    }
    return visited[{value, map}] = *node;
  }

  std::optional<unsigned> create(Value value, const Index &index) {
    Operation *op = getFusedOp(value);
    // Only a change of layout has a type that the device cannot compute in.
    LaneType type = getLaneType(getTensorType(value).getElementType())
                        .value_or(LaneType::U32);
    if (!op || isa<core::ConstantOp>(op)) {
      return addLoad(Access::of(value, space.shape, index), type);
    }
    if (isa<core::RemapOp>(op)) {
      Access access = Access::ofRemap(op).at(space.shape, index);
      // A remap that is alone must have a space.
      if (value != root && access.isTooIntricate()) {
        return std::nullopt;
      }
      if (access.isPlain()) {
        return visit(access.pieces[0].source, access.pieces[0].index);
      }
      if (llvm::any_of(op->getOperands(), [&](Value operand) {
            return getFusedOp(operand) && !getSplat(operand);
          })) {
        return std::nullopt;
      }
      return addLoad(access, type);
    }
    if (auto product = dyn_cast<core::ContractOp>(op)) {
      return addProduct(product, index);
    }
    if (isa<core::ReduceOp>(op)) {
      return addReduction(op, index);
    }
    Node node{Node::Kind::Apply, type, op};
    for (Value operand : op->getOperands()) {
      std::optional<unsigned> input = visit(operand, index);
      // A cast between types that the device holds alike does nothing.
      if (!input ||
          (applies(op, Fn::Typecast) && getLaneType(operand) == type)) {
        return input;
      }
      node.operands.push_back(*input);
    }
    return add(std::move(node));
  }

  unsigned add(Node node) {
    space.nodes.push_back(std::move(node));
    return space.nodes.size() - 1;
  }

  unsigned addLoad(const Access &access, LaneType type) {
    Node node{Node::Kind::Load, type};
    node.access = access;
    if (access.pieces.size() == 1 && access.pieces[0].fill) {
      node.kind = Node::Kind::Fill;
    }
    return add(std::move(node));
  }

  /// Lays each reduced axis along a dimension that `index` does not use.
  std::optional<unsigned> addReduction(Operation *op, Index index) {
    ArrayRef<int64_t> input = getTensorType(op->getOperand(0)).getShape();
    ArrayRef<int64_t> output = getTensorType(op->getResult(0)).getShape();
    int64_t rank = space.shape.size();
    Axes dims;
    for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
      if (input[axis] == output[axis]) {
        continue;
      }
      auto fits = [&](int64_t dim) {
        return dim >= 0 &&
               (space.shape[dim] == input[axis] ||
                (space.shape[dim] == 1 && space.reducedDims.empty())) &&
               llvm::none_of(index, [&](AffineExpr expr) {
                 return expr.isFunctionOfDim(dim);
               });
      };
      int64_t dim = axis + rank - std::ssize(input);
      for (int64_t other = rank - 1; other >= 0 && !fits(dim); --other) {
        dim = other;
      }
      if (!fits(dim)) {
        return std::nullopt;
      }
      space.shape[dim] = input[axis];
      index[axis] = getAffineDimExpr(dim, context);
      dims.push_back(dim);
    }
    if (dims.empty()) {
      return visit(op->getOperand(0), index);
    }
    llvm::sort(dims);
    if (!space.reducedDims.empty() && space.reducedDims != dims) {
      return std::nullopt;
    }
    space.reducedDims = dims;
    std::optional<unsigned> operand = visit(op->getOperand(0), index);
    if (!operand) {
      return std::nullopt;
    }
    return add(
        {Node::Kind::Reduce, getLaneType(op->getResult(0)), op, {*operand}});
  }

  /// The matrix unit takes whole tiles straight from memory.
  std::optional<Access> findFactor(Value value) const {
    ArrayRef<int64_t> shape = getTensorType(value).getShape();
    Access access = Access::of(value, shape, getDims(context, shape.size()));
    while (Operation *op = access.isPlain()
                               ? getFusedOp(access.pieces[0].source)
                               : nullptr) {
      if (isa<core::RemapOp>(op)) {
        access = *access.inlineSource(0, Access::ofRemap(op));
        if (access.isTooIntricate()) {
          return std::nullopt;
        }
      } else if (applies(op, Fn::Typecast) &&
                 getLaneType(op->getOperand(0)) == LaneType::BF16 &&
                 isFloat(getLaneType(op->getResult(0)))) {
        access.pieces[0].source = op->getOperand(0);
      } else {
        return std::nullopt;
      }
    }
    if (!access.lookups.empty() ||
        llvm::any_of(access.pieces, [&](const Access::Piece &piece) {
          return piece.source && getFusedOp(piece.source);
        })) {
      return std::nullopt;
    }
    return access;
  }

  bool transposeIfWhole(Access &access) const {
    std::optional<Access> swapped = findTransposed(access, target);
    access = swapped.value_or(access);
    return swapped.has_value();
  }

  std::optional<unsigned> addProduct(core::ContractOp op, const Index &index) {
    std::optional<Access> lhs = findFactor(op.getLhs());
    std::optional<Access> rhs = findFactor(op.getRhs());
    if (space.factors || !lhs || !rhs ||
        !isView(Access::of(op, space.shape, index), target)) {
      return std::nullopt;
    }
    bool transposed = !op.isExact() && transposeIfWhole(*rhs);
    if (!readsWholeTiles(*lhs, target) || !readsWholeTiles(*rhs, target)) {
      return std::nullopt;
    }
    space.factors = {*lhs, *rhs, transposed};
    return add({Node::Kind::Product, getLaneType(op), op});
  }

  /// Plans the loads, and checks what the reader's code has room for.
  bool planLoads() {
    bool isMove = space.nodes.size() == 1;
    int loads = 0;
    int gathers = 0;
    for (Node &node : space.nodes) {
      if (node.kind == Node::Kind::Apply) {
        node.varies = llvm::any_of(node.operands, [&](unsigned operand) {
          return space.nodes[operand].varies;
        });
      }
      // A tensor of one value needs no compute kernel either.
      if (isMove && node.kind == Node::Kind::Fill) {
        node.kind = Node::Kind::Load;
      }
      if (node.kind != Node::Kind::Load) {
        continue;
      }
      // A reduction may have lengthened the index space since.
      node.access.shape = space.shape;
      node.varies = llvm::any_of(space.reducedDims, [&](unsigned dim) {
        return node.access.dependsOn(dim);
      });
      // A move keeps every bit: DST would not, and only 16-bit tiles transpose.
      if (isMove && node.type == LaneType::BF16) {
        space.transposes = transposeIfWhole(node.access);
      }
      node.read =
          TileRead::plan(node.access, target,
                         isMove ? TileRead::Extent() : findExtent(node.access));
      ++loads;
      gathers += !node.access.isPlain() || node.read.needsCache() ||
                 (!node.read.isWholeTile && !node.read.extent.firstRow);
    }
    // A product's reader has little L1 and code to spare.
    return loads <= kMaxLoads && gathers <= (space.factors ? 0 : kMaxGathers);
  }

  /// Whether the circular buffers suffice even if every value that may have to
  /// wait in L1 does.
  bool fitsBuffers() const {
    SmallVector<int> uses(space.nodes.size());
    SmallVector<bool> feedsSteps(space.nodes.size());
    for (const Node &node : space.nodes) {
      for (unsigned operand : node.operands) {
        ++uses[operand];
        feedsSteps[operand] |= node.varies;
      }
    }
    int64_t buffers = kSpareBuffers + (space.factors ? kProductBuffers : 0);
    int reductions = 0;
    for (auto [id, node] : llvm::enumerate(space.nodes)) {
      reductions += node.kind == Node::Kind::Reduce;
      if (node.kind == Node::Kind::Load) {
        buffers += 1 + std::ssize(node.read.getCaches());
      } else if (node.kind != Node::Kind::Fill) {
        buffers += uses[id] > 1 || (feedsSteps[id] && !node.varies);
      }
    }
    return buffers <= ttkernel::kMaxCircularBuffers &&
           reductions <= kMaxReductions;
  }

  function_ref<bool(Operation *)> isFused;
  const Target &target;
  MLIRContext *context;
  Value root;
  IndexSpace space;
  DenseMap<std::pair<Value, AffineMap>, unsigned> visited;
};

} // namespace

std::optional<IndexSpace>
IndexSpace::find(Value root, function_ref<bool(Operation *)> isFused,
                 const Target &target) {
  return Finder(isFused, target).build(root);
}

Shape IndexSpace::getRowGrid() const {
  return inferReduction(getTileGrid(shape), reducedDims, /*keepAxes=*/true);
}

Shape IndexSpace::getStepGrid() const {
  return pick(getTileGrid(shape), reducedDims);
}

} // namespace mlir::tt
