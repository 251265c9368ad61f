#include "compiler/Analysis/IndexSpace.h"

#include "compiler/Analysis/AttentionPlan.h"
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

constexpr size_t kMaxProducts = 2;

/// Circular buffers: for the result and for spills of values with one use; for
/// a team's gathers; for a product's operands, partial sums and guard, and for
/// those of another; and for the steps of an attention.
constexpr int kSpareBuffers = 6;
constexpr int kGatherBuffers = 3;
constexpr int kProductBuffers = 17;
constexpr int kRhsBuffers = 2;
constexpr int kAttentionBuffers = 18;

/// For the loads, and for every value that may have to wait in L1.
int64_t countOwnBuffers(const IndexSpace &space) {
  SmallVector<int> uses(space.nodes.size());
  SmallVector<bool> feedsSteps(space.nodes.size());
  for (const Node &node : space.nodes) {
    for (unsigned operand : node.operands) {
      ++uses[operand];
      feedsSteps[operand] |= node.varies;
    }
  }
  int64_t buffers =
      space.destination ? std::ssize(space.destination->access.lookups) : 0;
  for (auto [id, node] : llvm::enumerate(space.nodes)) {
    if (node.kind == Node::Kind::Load) {
      buffers += 1 + std::ssize(node.read.getCaches());
    } else if (node.kind != Node::Kind::Fill) {
      buffers += uses[id] > 1 || (feedsSteps[id] && !node.varies);
    }
  }
  for (const IndexSpace *part : space.getParts()) {
    buffers += countOwnBuffers(*part);
  }
  return buffers;
}

bool fitsBuffers(const IndexSpace &space) {
  auto reductions = llvm::count_if(space.nodes, [](const Node &node) {
    return node.kind == Node::Kind::Reduce;
  });
  int64_t buffers =
      kSpareBuffers + countOwnBuffers(space) +
      (reductions != 0 ? kGatherBuffers : 0) +
      (space.attention ? kAttentionBuffers : 0) +
      (space.factors ? kProductBuffers +
                           kRhsBuffers * (std::ssize(space.factors->rhs) - 1)
                     : 0);
  return buffers <= ttkernel::kMaxCircularBuffers &&
         reductions <= kMaxReductions;
}

class Finder {
public:
  /// What the space is of: a dispatch's result, the lhs of its products, or a
  /// part of an attention.
  enum class Role : uint8_t { Result, Lhs, Scores, Queries };

  Finder(function_ref<bool(Operation *)> isFused, const Target &target,
         Role role = Role::Result)
      : isFused(isFused), target(target), context(target.chip.getContext()),
        role(role) {}

  std::optional<IndexSpace> build(Value value) {
    root = value;
    ArrayRef<int64_t> shape = getTensorType(root).getShape();
    Shape padded = atLeast2D(shape);
    return build(root, padded,
                 getDims(context, shape.size(), padded.size() - shape.size()));
  }

  std::optional<IndexSpace> build(const Destination &destination) {
    space.destination = destination;
    std::optional<IndexSpace> found =
        build(destination.source, destination.access.shape, destination.index);
    Value written = destination.access.pieces[0].source;
    // A load could see a tile that was already written.
    auto reads = [&](const Access &access) {
      return llvm::any_of(
                 access.pieces,
                 [&](auto &piece) { return piece.source == written; }) ||
             llvm::any_of(access.lookups, [&](auto &lookup) {
               return lookup.indices == written;
             });
    };
    bool isSafe =
        found &&
        llvm::none_of(found->nodes,
                      [&](const Node &node) {
                        return reads(node.access) ||
                               (node.kind == Node::Kind::Product &&
                                getTileGrid(getShape(node.op->getResult(0))) !=
                                    getTileGrid(found->shape));
                      }) &&
        !(destination.isUpdate && (found->factors || found->attention));
    return isSafe ? found : std::nullopt;
  }

private:
  std::optional<IndexSpace> build(Value value, const Shape &resultShape,
                                  const Index &index) {
    space.shape = resultShape;
    DenseSet<Operation *> seen;
    if (role == Role::Result && !findAttention(value, seen)) {
      return std::nullopt;
    }
    std::optional<unsigned> result = visit(value, index);
    auto kept = llvm::count_if(
        space.reducedDims, [&](unsigned dim) { return resultShape[dim] > 1; });
    space.resultHasSteps = kept != 0;
    // Each of these needs the loops for itself.
    int kinds =
        !!space.factors + !!space.attention + !space.reducedDims.empty();
    if (!result || kinds > (role != Role::Queries) ||
        (kept != 0 && kept != std::ssize(space.reducedDims)) || !planLoads() ||
        ((role == Role::Result || role == Role::Lhs) && !fitsBuffers(space))) {
      return std::nullopt;
    }
    return std::move(space);
  }

  /// Takes note of an attention that leads to `value`. Fails if it does not
  /// fit.
  bool findAttention(Value value, DenseSet<Operation *> &seen) {
    Operation *op = getFusedOp(value);
    if (!op || space.attention || !seen.insert(op).second) {
      return true;
    }
    if (!isa<core::ContractOp>(op)) {
      return llvm::all_of(op->getOperands(), [&](Value operand) {
        return findAttention(operand, seen);
      });
    }
    std::optional<Attention> ops =
        getFusedOp(op->getOperand(0)) ? Attention::match(op) : std::nullopt;
    if (!ops) {
      return true;
    }
    std::optional<IndexSpace> scores =
        Finder(isFused, target, Role::Scores).build(ops->scores);
    std::optional<Access> values = findFactor(ops->mixed.getRhs());
    if (!llvm::all_of(ops->ops, isFused) || !scores || !scores->factors ||
        !values || !readsWholeTiles(*values, target) ||
        space.shape != getShape(ops->mixed)) {
      return false;
    }
    space.attention = {*ops, std::make_shared<IndexSpace>(*scores), *values};
    return countTiles(scores->factors->lhs.shape.back()) +
               countTiles(space.shape.back()) <=
           AttentionPlan::kMostDepth;
  }

  std::optional<unsigned> addAttended(Operation *op, const Index &index) {
    Value value = op->getResult(0);
    View own = broadcastView(context, getShape(value), space.shape);
    return Access::of(value, space.shape, index) ==
                   Access::of(value, space.shape, own.map.getResults())
               ? std::optional(add({Node::Kind::Attended, LaneType::F32, op}))
               : std::nullopt;
  }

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
    if (space.attention &&
        llvm::is_contained<Operation *>({space.attention->ops.mixed,
                                         space.attention->ops.total,
                                         space.attention->ops.top},
                                        op)) {
      return addAttended(op, index);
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
    std::optional<Access> rhs = findFactor(op.getRhs());
    Access place = Access::of(op, space.shape, index);
    if (!rhs || role == Role::Lhs || !isView(place, target) ||
        (role == Role::Scores && (op.isExact() || !place.isIdentity()))) {
      return std::nullopt;
    }
    bool transposed = !op.isExact() && transposeIfWhole(*rhs);
    IndexSpace::Factors factors{{}, {*rhs}, transposed};
    if (!readsWholeTiles(*rhs, target) || !findLhs(op, factors)) {
      return std::nullopt;
    }
    if (!space.factors) {
      space.factors = factors;
    } else if (mayShareLhs(op, factors)) {
      space.factors->rhs.push_back(*rhs);
    } else {
      return std::nullopt;
    }
    return add({Node::Kind::Product, getLaneType(op), op});
  }

  bool findLhs(core::ContractOp op, IndexSpace::Factors &factors) const {
    if (std::optional<Access> lhs = findFactor(op.getLhs());
        lhs && readsWholeTiles(*lhs, target)) {
      factors.lhs = *lhs;
      return true;
    }
    std::optional<IndexSpace> computed;
    if (role == Role::Scores) {
      computed = Finder(isFused, target, Role::Queries).build(op.getLhs());
    } else if (role == Role::Result && canHavePrologue(op)) {
      computed = Finder(isFused, target, Role::Lhs).build(op.getLhs());
      // Other work belongs in the epilogue of what came before.
      if (computed && (!computed->resultHasSteps ||
                       computed->reducedDims != Axes{getRank(op) - 1})) {
        return false;
      }
    }
    if (computed) {
      factors.lhs.shape = computed->shape;
      factors.computedLhs = std::make_shared<IndexSpace>(*computed);
    }
    return computed.has_value();
  }

  /// Whether a product can share the loop of those before it.
  bool mayShareLhs(core::ContractOp op, const IndexSpace::Factors &own) const {
    const IndexSpace::Factors &known = *space.factors;
    auto first =
        cast<core::ContractOp>(llvm::find_if(space.nodes, [](const Node &node) {
                                 return node.kind == Node::Kind::Product;
                               })->op);
    return role == Role::Result && known.rhs.size() < kMaxProducts &&
           !op.isExact() && !first.isExact() && known.lhs == own.lhs &&
           (!own.computedLhs || first.getLhs() == op.getLhs()) &&
           known.transposed == own.transposed &&
           known.rhs[0].shape == own.rhs[0].shape;
  }

  /// Plans the loads, and checks what the reader's code has room for.
  bool planLoads() {
    bool isMove = space.nodes.size() == 1 && role == Role::Result;
    int loads = 0;
    int gathers = 0;
    for (Node &node : space.nodes) {
      if (node.kind == Node::Kind::Apply) {
        node.varies = llvm::any_of(node.operands, [&](unsigned operand) {
          return space.nodes[operand].varies;
        });
      }
      if (node.kind == Node::Kind::Attended) {
        node.varies = node.op == space.attention->ops.mixed;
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
      Axes along = space.attention ? Axes{std::ssize(space.shape) - 1}
                                   : space.reducedDims;
      node.varies = llvm::any_of(
          along, [&](unsigned dim) { return node.access.dependsOn(dim); });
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
    return loads <= kMaxLoads &&
           gathers <= (space.factors || space.attention || role == Role::Lhs
                           ? 0
                           : kMaxGathers);
  }

  function_ref<bool(Operation *)> isFused;
  const Target &target;
  MLIRContext *context;
  Role role;
  Value root;
  IndexSpace space;
  DenseMap<std::pair<Value, AffineMap>, unsigned> visited;
};

} // namespace

bool canHavePrologue(core::ContractOp op) {
  constexpr int64_t kMostTiles = 128;
  Shape grid = getTileGrid(getShape(op.getLhs()));
  return !op.isExact() && getElementType(op.getLhs()).isBF16() &&
         countElements(grid) == grid.back() && grid.back() <= kMostTiles;
}

std::optional<IndexSpace>
IndexSpace::find(Value root, function_ref<bool(Operation *)> isFused,
                 const Target &target) {
  auto remap = root.getDefiningOp<core::RemapOp>();
  if (!remap || !isFused(remap)) {
    return Finder(isFused, target).build(root);
  }
  auto isComputed = [&](Value value) {
    return value.getDefiningOp() && !getSplat(value) &&
           isFused(value.getDefiningOp());
  };
  Access access = Access::ofRemap(remap);
  // An update touches only what it replaces.
  if (isPartialUpdate(remap) && !isComputed(remap.getSources().back()) &&
      llvm::none_of(remap.getIndices(), isComputed)) {
    std::optional<Destination> box = Destination::ofUpdate(access, target);
    if (auto space = box ? Finder(isFused, target).build(*box) : std::nullopt) {
      return space;
    }
  }
  if (auto space = Finder(isFused, target).build(root)) {
    return space;
  }
  // A product keeps its own shape, and scatters its result.
  while (access.isPlain() && isComputed(access.pieces[0].source) &&
         access.pieces[0].source.getDefiningOp<core::RemapOp>()) {
    access = *access.inlineSource(
        0, Access::ofRemap(access.pieces[0].source.getDefiningOp()));
  }
  std::optional<Destination> moved =
      Destination::ofPermutation(access, root, target);
  return moved ? Finder(isFused, target).build(*moved) : std::nullopt;
}

SmallVector<const IndexSpace *, 1> IndexSpace::getParts() const {
  if (attention) {
    return {attention->scores.get()};
  }
  if (factors && factors->computedLhs) {
    return {factors->computedLhs.get()};
  }
  return {};
}

Shape IndexSpace::getRowGrid() const {
  return inferReduction(getTileGrid(shape), reducedDims, /*keepAxes=*/true);
}

Shape IndexSpace::getStepGrid() const {
  return pick(getTileGrid(shape), reducedDims);
}

} // namespace mlir::tt
