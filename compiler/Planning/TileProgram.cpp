#include "compiler/Planning/TileProgram.h"

#include "compiler/Dialect/TTIR/TTIROps.h"

namespace mlir::tt {
namespace {

using Node = TileProgram::Node;
using Index = SmallVector<AffineExpr>;

// What fits a 32-bit DST, the circular buffers and the instruction memories.
constexpr unsigned kMaxSlots = 4;
constexpr size_t kMaxNodes = 48;
constexpr int kMaxLoads = 10;
constexpr int kMaxGathers = 2;
constexpr size_t kMaxPasses = 8;

constexpr int64_t kLaunchCycles = 100000;

constexpr int64_t kStepCycles = 200;

class ProgramBuilder {
public:
  ProgramBuilder(function_ref<bool(Operation *)> isFused, const Target &target)
      : isFused(isFused), target(target), context(target.chip.getContext()) {}

  std::optional<TileProgram> build(Value value) {
    root = value;
    ArrayRef<int64_t> shape = getTensorType(root).getShape();
    program.shape = resultShape = atLeast2D(shape);
    std::optional<unsigned> result =
        visit(root, getDims(context, shape.size(),
                            resultShape.size() - shape.size()));
    if (!result || (program.matmul && !program.reducedDims.empty()) ||
        !planLoads() || !planPasses(*result)) {
      return std::nullopt;
    }
    return std::move(program);
  }

private:
  Operation *getFusedOp(Value value) const {
    Operation *op = value.getDefiningOp();
    return op && isFused(op) ? op : nullptr;
  }

  /// The node for `value` at `index`, a function of the program's index space.
  std::optional<unsigned> visit(Value value, const Index &index) {
    AffineMap map = IndexDomain{program.shape}.simplify(
        AffineMap::get(program.shape.size(), 0, index, context));
    if (auto known = visited.find({value, map}); known != visited.end()) {
      return known->second;
    }
    std::optional<unsigned> node = create(value, Index(map.getResults()));
    if (!node || program.nodes.size() > kMaxNodes) {
      return std::nullopt;
    }
    return visited[{value, map}] = *node;
  }

  std::optional<unsigned> create(Value value, const Index &index) {
    Operation *op = getFusedOp(value);
    // Only a change of layout has a type that the device cannot compute in.
    LaneType type = getLaneType(getTensorType(value).getElementType())
                        .value_or(LaneType::U32);
    if (!op || isa<ttir::ConstantOp>(op)) {
      return addLoad(Access::of(value, program.shape, index), type);
    }
    if (isa<ttir::RemapOp>(op)) {
      Access access = Access::ofRemap(op).at(program.shape, index);
      // A remap that is alone must have a program.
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
    if (isa<ttir::MatmulOp>(op)) {
      return addProduct(op, index);
    }
    if (findDeviceOp(op)->kind == DeviceOp::Kind::Reduction) {
      return addReduction(op, index);
    }
    Node node{Node::Kind::Apply, type, op};
    for (Value operand : op->getOperands()) {
      std::optional<unsigned> input = visit(operand, index);
      // A cast between types that the device holds alike does nothing.
      if (!input ||
          (isa<ttir::TypecastOp>(op) && getLaneType(operand) == type)) {
        return input;
      }
      node.operands.push_back(*input);
    }
    return add(std::move(node));
  }

  unsigned add(Node node) {
    program.nodes.push_back(std::move(node));
    return program.nodes.size() - 1;
  }

  unsigned addLoad(const Access &access, LaneType type) {
    Node node{Node::Kind::Load, type};
    node.access = access;
    if (access.pieces.size() == 1 && access.pieces[0].fill) {
      node.kind = Node::Kind::Fill;
      node.bits = getLaneBits(access.pieces[0].fill);
    }
    return add(std::move(node));
  }

  /// Lays each reduced axis along a dimension that `index` does not use.
  std::optional<unsigned> addReduction(Operation *op, Index index) {
    ArrayRef<int64_t> input = getTensorType(op->getOperand(0)).getShape();
    ArrayRef<int64_t> output = getTensorType(op->getResult(0)).getShape();
    int64_t rank = program.shape.size();
    SmallVector<unsigned> dims;
    for (int64_t axis = 0; axis < std::ssize(input); ++axis) {
      if (input[axis] == output[axis]) {
        continue;
      }
      auto fits = [&](int64_t dim) {
        return dim >= 0 &&
               (program.shape[dim] == input[axis] ||
                (program.shape[dim] == 1 && program.reducedDims.empty())) &&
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
      program.shape[dim] = input[axis];
      index[axis] = getAffineDimExpr(dim, context);
      dims.push_back(dim);
    }
    if (dims.empty()) {
      return visit(op->getOperand(0), index);
    }
    llvm::sort(dims);
    if (!program.reducedDims.empty() && program.reducedDims != dims) {
      return std::nullopt;
    }
    program.reducedDims = dims;
    std::optional<unsigned> operand = visit(op->getOperand(0), index);
    if (!operand) {
      return std::nullopt;
    }
    return add(
        {Node::Kind::Reduce, getLaneType(op->getResult(0)), op, {*operand}});
  }

  /// The matrix unit takes whole tiles straight from memory.
  std::optional<TileRead> planOperand(Value value, bool canTranspose) const {
    ArrayRef<int64_t> shape = getTensorType(value).getShape();
    Access access = Access::of(value, shape, getDims(context, shape.size()));
    while (Operation *op = access.isPlain()
                               ? getFusedOp(access.pieces[0].source)
                               : nullptr) {
      if (isa<ttir::RemapOp>(op)) {
        access = *access.inlineSource(0, Access::ofRemap(op));
        if (access.isTooIntricate()) {
          return std::nullopt;
        }
      } else if (isa<ttir::TypecastOp>(op) &&
                 getLaneType(op->getOperand(0)) == LaneType::BF16 &&
                 isFloat(getLaneType(op->getResult(0)))) {
        access.pieces[0].source = op->getOperand(0);
      } else {
        return std::nullopt;
      }
    }
    TileRead read = TileRead::plan(access, target, {.transpose = canTranspose});
    if (read.kind == TileRead::Kind::Runs || !read.lookups.empty() ||
        llvm::any_of(access.pieces, [&](const Access::Piece &piece) {
          return piece.source && getFusedOp(piece.source);
        })) {
      return std::nullopt;
    }
    return read;
  }

  std::optional<unsigned> addProduct(Operation *op, const Index &index) {
    Value result = op->getResult(0);
    std::optional<TileRead> lhs = planOperand(op->getOperand(0), false);
    bool exact = getLaneType(result) == LaneType::F32 &&
                 getChoice(op, ttir::kExactAttr).value_or(true);
    std::optional<TileRead> rhs = planOperand(op->getOperand(1), !exact);
    if (program.matmul || !lhs || !rhs ||
        !isView(Access::of(result, program.shape, index), target)) {
      return std::nullopt;
    }
    program.matmul = {
        *lhs, *rhs, llvm::to_vector(getTensorType(result).getShape()),
        getTensorType(op->getOperand(0)).getShape().back(), exact};
    return add({Node::Kind::Product, getLaneType(result), op});
  }

  bool planLoads() {
    bool isMove = program.nodes.size() == 1;
    int loads = 0;
    int gathers = 0;
    for (Node &node : program.nodes) {
      if (node.kind == Node::Kind::Apply) {
        node.varies = llvm::any_of(node.operands, [&](unsigned operand) {
          return program.nodes[operand].varies;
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
      node.access.shape = program.shape;
      node.varies = llvm::any_of(program.reducedDims, [&](unsigned dim) {
        return node.access.dependsOn(dim);
      });
      // A move keeps every bit: DST would not, and only 16-bit tiles transpose.
      node.read =
          TileRead::plan(node.access, target,
                         {.broadcast = !isMove,
                          .transpose = isMove && node.type == LaneType::BF16});
      ++loads;
      gathers +=
          !node.access.isPlain() || node.read.needsCache() ||
          (node.read.kind == TileRead::Kind::Runs && !node.read.broadcastRow);
    }
    // A matmul's reader has little L1 and code to spare.
    return loads <= kMaxLoads && gathers <= (program.matmul ? 0 : kMaxGathers);
  }

  bool widensReduction(const Node &node) const {
    if (!isa_and_present<ttir::TypecastOp>(node.op)) {
      return false;
    }
    const Node &input = program.nodes[node.operands[0]];
    return input.kind == Node::Kind::Reduce && input.type == LaneType::BF16 &&
           node.type == LaneType::F32;
  }

  bool planPasses(unsigned last) {
    auto kept = llvm::count_if(program.reducedDims, [&](unsigned dim) {
      return resultShape[dim] > 1;
    });
    if (kept != 0 && kept != std::ssize(program.reducedDims)) {
      return false;
    }
    bool resultLoops = kept != 0;
    std::vector<Node> &nodes = program.nodes;
    // DST holds a bf16 as the f32 of the same value, so widening a reduction's
    // result needs no pass of its own.
    for (Node &node : nodes) {
      for (unsigned &operand : node.operands) {
        if (widensReduction(nodes[operand])) {
          operand = nodes[operand].operands[0];
        }
      }
    }
    auto stageIfInvariant = [&](unsigned id) {
      nodes[id].staged |=
          nodes[id].kind == Node::Kind::Apply && !nodes[id].varies;
    };
    for (Node &node : nodes) {
      node.staged |= node.kind == Node::Kind::Reduce;
      if (node.varies) {
        llvm::for_each(node.operands, stageIfInvariant);
      }
    }
    if (resultLoops) {
      stageIfInvariant(last);
    } else {
      nodes[last].staged = false;
    }
    auto addPass = [&](unsigned id, bool isCopy, bool loops) {
      bool reduces = !isCopy && nodes[id].kind == Node::Kind::Reduce;
      program.passes.push_back({id, reduces, reduces || loops});
      return schedulePass(program, program.passes.back()) <= kMaxSlots;
    };
    for (auto [id, node] : llvm::enumerate(nodes)) {
      if (node.staged && !addPass(id, /*isCopy=*/false, /*loops=*/false)) {
        return false;
      }
    }
    return addPass(last, nodes[last].staged, resultLoops) &&
           program.passes.size() <= kMaxPasses;
  }

  function_ref<bool(Operation *)> isFused;
  const Target &target;
  MLIRContext *context;
  Value root;
  TileProgram program;
  SmallVector<int64_t> resultShape;
  DenseMap<std::pair<Value, AffineMap>, unsigned> visited;
};

} // namespace

std::optional<TileProgram>
TileProgram::build(Value root, function_ref<bool(Operation *)> isFused,
                   const Target &target) {
  return ProgramBuilder(isFused, target).build(root);
}

std::optional<TileProgram> TileProgram::build(RegionOp region,
                                              const Target &target) {
  if (llvm::any_of(region.getBody()->without_terminator(), [](Operation &op) {
        return explainUnsupported(&op).has_value();
      })) {
    return std::nullopt;
  }
  return build(region.getYielded(), [](Operation *) { return true; }, target);
}

bool TileProgram::isMove() const {
  return nodes.size() == 1 && nodes[0].kind == Node::Kind::Load;
}

bool TileProgram::prefersWideDst() const {
  return matmul || llvm::any_of(nodes, [](const Node &node) {
           return node.type != LaneType::BF16 ||
                  (node.kind == Node::Kind::Reduce &&
                   isa<ttir::SumOp, ttir::ProdOp>(node.op));
         });
}

bool TileProgram::hasIntegers() const {
  return llvm::any_of(nodes,
                      [](const Node &node) { return !isFloat(node.type); });
}

SmallVector<int64_t> TileProgram::getUnitGrid() const {
  SmallVector<int64_t> grid = getTileGrid(shape);
  for (unsigned dim : reducedDims) {
    grid[dim] = 1;
  }
  return grid;
}

SmallVector<int64_t> TileProgram::getStepGrid() const {
  SmallVector<int64_t> grid = getTileGrid(shape);
  return llvm::map_to_vector(reducedDims,
                             [&](unsigned dim) { return grid[dim]; });
}

int64_t estimateMove(const Access &access, const Target &target) {
  SmallVector<int64_t> shape = atLeast2D(access.shape);
  size_t rank = access.shape.size();
  Access padded = access.at(
      shape, getDims(target.chip.getContext(), rank, shape.size() - rank));
  if (isView(padded, target)) {
    return 0;
  }
  // Broadcasts and transposes mostly end up in a consumer that can do them.
  TileRead read =
      TileRead::plan(padded, target, {.broadcast = true, .transpose = true});
  return kLaunchCycles + (read.getCost() + getTransferCost(read.format)) *
                             ShapedType::getNumElements(getTileGrid(shape));
}

int64_t TileProgram::getCost(const Target &target) const {
  if (isMove() && isView(nodes[0].access, target)) {
    return 0;
  }
  int64_t steps = ShapedType::getNumElements(getStepGrid());
  int64_t perUnit =
      getTransferCost(nodes[passes.back().node].type == LaneType::BF16
                          ? DataType::BFloat16
                          : DataType::Float32) *
      (passes.back().loops && !passes.back().reduces ? steps : 1);
  // A row that several passes read is kept in L1.
  DenseSet<unsigned> loaded;
  for (const Pass &pass : passes) {
    int64_t perTile =
        kStepCycles * llvm::count_if(pass.steps, [](const Step &step) {
          return step.kind == Step::Kind::Apply;
        });
    for (unsigned id : pass.inputs) {
      if (nodes[id].kind == Node::Kind::Load && loaded.insert(id).second) {
        perTile += nodes[id].read.getCost();
      }
    }
    perUnit += perTile * (pass.loops ? steps : 1);
  }
  return kLaunchCycles + perUnit * ShapedType::getNumElements(getUnitGrid());
}

} // namespace mlir::tt
