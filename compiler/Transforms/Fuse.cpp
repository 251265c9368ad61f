#include "compiler/Transforms/Fuse.h"

#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Passes.h"
#include "compiler/Planning/TileProgram.h"
#include "compiler/Programs.h"
#include "compiler/Transforms/Narrowness.h"

#include "mlir/IR/IRMapping.h"

#include <set>

namespace mlir::tt {

#define GEN_PASS_DEF_FUSE
#include "compiler/Passes.h.inc"

namespace {

using OpSet = llvm::SmallSetVector<Operation *, 16>;

bool isFusible(Operation *op) {
  return op && findDeviceOp(op) && !isa<ttir::ConstantOp, ttir::ToLayoutOp>(op);
}

/// Whether an op is as decomposition and --ttir-optimize leave it.
bool isCore(Operation *op) {
  RankedTensorType result = getTensorType(op->getResult(0));
  auto matmul = dyn_cast<ttir::MatmulOp>(op);
  if (matmul && (matmul.getTransposeA() || matmul.getTransposeB() ||
                 result.getRank() < 2)) {
    return false;
  }
  return isa<ttir::RemapOp>(op) ||
         llvm::all_of(op->getOperands(), [&](Value v) {
           ArrayRef<int64_t> shape = getTensorType(v).getShape();
           return std::ssize(shape) == result.getRank() &&
                  (!op->hasTrait<ttir::Elementwise>() ||
                   shape == result.getShape()) &&
                  (!matmul ||
                   shape.drop_back(2) == result.getShape().drop_back(2));
         });
}

class RegionGrower {
public:
  RegionGrower(Operation *root, const Target &target, bool fuse)
      : target(target), fuse(fuse) {
    state.group.insert(root);
    state.absorbed.insert(root);
    state.cost = *estimate(state.group);
    offerProducers(root);
  }

  /// Returns the ops to group with the root, users before their producers.
  SmallVector<Operation *> grow() {
    while (!candidates.empty()) {
      Operation *op = candidates.extract(candidates.begin()).value();
      if (!state.group.contains(op)) {
        tryAdding(op, state, /*depth=*/0);
      }
    }
    auto ops = llvm::to_vector(state.group);
    llvm::sort(ops, IsLater());
    return ops;
  }

private:
  struct State {
    OpSet group;
    /// These have no user outside the group, and so are not computed twice.
    OpSet absorbed;
    /// Of the group, and of the dispatches that joining it has saved since.
    int64_t cost = 0;
  };

  struct IsLater {
    bool operator()(Operation *a, Operation *b) const {
      return b->isBeforeInBlock(a);
    }
  };

  void offerProducers(Operation *op) {
    for (Value operand : op->getOperands()) {
      if (isFusible(operand.getDefiningOp())) {
        candidates.insert(operand.getDefiningOp());
      }
    }
  }

  /// Adds `op` if that pays. Work on a broadcast value pays only once the
  /// reduction that it follows has joined, so this looks ahead along producers.
  bool tryAdding(Operation *op, State next, int depth) {
    constexpr int kLookahead = 6;
    bool dies = llvm::all_of(op->getUsers(), [&](Operation *user) {
      return next.absorbed.contains(user);
    });
    if (!(dies || isa<ttir::RemapOp, ttir::TypecastOp>(op)) ||
        !mayJoin(op, next.group) || !next.group.insert(op)) {
      return false;
    }
    OpSet alone;
    alone.insert(op);
    next.cost += *estimate(alone) / (dies ? 1 : op->getResult(0).getNumUses());
    if (dies) {
      next.absorbed.insert(op);
    }
    std::optional<int64_t> cost = estimate(next.group);
    if (cost && *cost <= next.cost) {
      next.cost = *cost;
      state = std::move(next);
    } else if (!cost || depth == kLookahead ||
               llvm::none_of(op->getOperands(), [&](Value operand) {
                 return isFusible(operand.getDefiningOp()) &&
                        tryAdding(operand.getDefiningOp(), next, depth + 1);
               })) {
      return false;
    }
    offerProducers(op);
    return true;
  }

  std::optional<int64_t> estimate(const OpSet &group) const {
    std::optional<TileProgram> program = TileProgram::build(
        group.front()->getResult(0),
        [&](Operation *op) { return group.contains(op); }, target);
    return program ? std::optional(program->getCost(target)) : std::nullopt;
  }

  bool mayJoin(Operation *op, const OpSet &group) const {
    Operation *root = group.front();
    if (!fuse && (op->getLoc() != root->getLoc() ||
                  ttir::getOrigin(op) != ttir::getOrigin(root))) {
      return false;
    }
    // A dispatch has one compute configuration, which remaps do not use.
    return isa<ttir::RemapOp>(op) || llvm::all_of(group, [&](Operation *other) {
             return isa<ttir::RemapOp>(other) ||
                    llvm::all_of(kComputeAttrNames, [&](StringRef name) {
                      return op->getAttr(name) == other->getAttr(name);
                    });
           });
  }

  const Target &target;
  bool fuse;
  State state;
  /// Latest first, so that all of an op's users are decided before it is.
  std::set<Operation *, IsLater> candidates;
};

/// Replaces the group's first op by a region with copies of them all.
void outline(ArrayRef<Operation *> group) {
  Operation *root = group.front();
  OpBuilder builder(root);
  auto region = RegionOp::create(builder, root->getLoc(),
                                 root->getResultTypes(), ValueRange(), Value());
  Block *body = builder.createBlock(&region.getBodyRegion());
  IRMapping mapping;
  for (Operation *op : llvm::reverse(group)) {
    for (Value operand : op->getOperands()) {
      if (mapping.contains(operand)) {
        continue;
      }
      if (getSplat(operand) && !isa<ttir::ToLayoutOp>(op)) {
        builder.clone(*operand.getDefiningOp(), mapping);
        continue;
      }
      region.getInputsMutable().append(operand);
      mapping.map(operand,
                  body->addArgument(getTensorType(operand).dropEncoding(),
                                    operand.getLoc()));
    }
    if (isa<ttir::ToLayoutOp>(op)) {
      mapping.map(op->getResult(0), body->getArgument(0));
    } else {
      builder.clone(*op, mapping);
    }
  }
  YieldOp::create(builder, root->getLoc(), mapping.lookup(root->getResult(0)));
  root->replaceAllUsesWith(region);
}

LogicalResult checkInput(Operation *op) {
  if (isa<ttir::ConstantOp>(op)) {
    return success();
  }
  if (std::optional<std::string> reason = explainUnsupported(op)) {
    return op->emitOpError("cannot run on the device: ")
           << *reason << "; --ttir-to-ttmetal-pipeline lowers any op";
  }
  if (!isCore(op) || (isFusible(op) && hasWideTypes(op))) {
    return op->emitOpError("needs --ttir-decompose, --ttir-split-wide-types "
                           "and --ttir-optimize first; "
                           "--ttir-to-ttmetal-pipeline runs them");
  }
  return success();
}

struct Fuse final : impl::FuseBase<Fuse> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(forEachProgram(getOperation(), [&](func::FuncOp program) {
          return formRegions(program, enable);
        }))) {
      signalPassFailure();
    }
  }
};

} // namespace

LogicalResult formRegions(func::FuncOp program, bool fuse) {
  FailureOr<Target> target = Target::get(program->getParentOfType<ModuleOp>());
  auto ops = llvm::filter_to_vector(llvm::make_pointer_range(program.front()),
                                    ttir::isTTIR);
  if (failed(target) ||
      llvm::any_of(ops, [](Operation *op) { return failed(checkInput(op)); })) {
    return failure();
  }

  for (Operation *op : llvm::reverse(ops)) {
    if (!op->use_empty() && !isa<ttir::ConstantOp>(op)) {
      outline(isFusible(op) ? RegionGrower(op, *target, fuse).grow()
                            : SmallVector<Operation *>{op});
    }
    if (op->use_empty()) {
      op->erase();
    }
  }
  return success();
}

} // namespace mlir::tt
