#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Import/Steps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::tt::import {

/// Calls can double a program's size at every level.
constexpr size_t kMaxInlinedOps = 1'000'000;

static bool isWrapper(Operation &op) {
  return op.getName().getStringRef() == "ttcore.device_module" ||
         (isa<ModuleOp>(op) && !op.hasAttr(ttir::kCpuModuleAttr));
}

LogicalResult flattenModules(ModuleOp module) {
  if (!module.getBodyRegion().hasOneBlock()) {
    return emitError(module.getLoc(), "a module needs one block");
  }
  Block &body = *module.getBody();
  for (auto wrapper = llvm::find_if(body, isWrapper); wrapper != body.end();
       wrapper = llvm::find_if(body, isWrapper)) {
    if (wrapper->getNumRegions() != 1 || wrapper->getNumResults() != 0 ||
        wrapper->getRegion(0).getNumArguments() != 0 ||
        wrapper->getRegion(0).getBlocks().size() > 1) {
      return emitError(wrapper->getLoc(), "a module needs one block");
    }
    for (Block &block : wrapper->getRegion(0)) {
      body.getOperations().splice(wrapper, block.getOperations());
    }
    for (NamedAttribute attribute : wrapper->getDiscardableAttrs()) {
      if (!module->hasAttr(attribute.getName())) {
        module->setAttr(attribute.getName(), attribute.getValue());
      }
    }
    wrapper->erase();
  }
  for (NamedAttribute attribute :
       llvm::to_vector(module->getDiscardableAttrs())) {
    StringRef name = attribute.getName();
    if (name == "ttcore.meshes" || isForeign(name)) {
      module->removeAttr(name);
    }
  }
  return success();
}

/// Whether a function is part of a model, rather than a kernel or host code.
static bool isGraph(func::FuncOp function) {
  auto hasTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  return !function.isExternal() &&
         (hasTensor(function.getArgumentTypes()) ||
          llvm::any_of(function.getOps(), [&](Operation &op) {
            return hasTensor(op.getResultTypes());
          }));
}

static LogicalResult checkStraight(func::FuncOp graph) {
  auto refuse = [](Operation *op) -> WalkResult {
    return emitError(
        op->getLoc(),
        "a graph cannot have control flow; unroll it when exporting the model");
  };
  return failure(
      graph
          .walk([&](Operation *op) {
            if (op == graph) {
              bool returns = graph.getBody().hasOneBlock() &&
                             isa<func::ReturnOp>(graph.front().back());
              return returns ? WalkResult::advance() : refuse(op);
            }
            bool isNested = (ttir::isTTIR(op) || isa<func::CallOp>(op)) &&
                            !isa<func::FuncOp, RegionOp>(op->getParentOp());
            return isNested ? refuse(op->getParentOp()) : WalkResult::advance();
          })
          .wasInterrupted());
}

/// Hands a function's tags to its ops, which may have their own.
static void spreadTags(func::FuncOp graph) {
  for (Operation &op : graph.front()) {
    if (ttir::isTTIR(&op) || isa<func::CallOp>(op)) {
      ttir::inheritAttributes(&op, graph);
    }
  }
  for (StringRef name : ttir::kInheritedAttrs) {
    graph->removeDiscardableAttr(name);
  }
}

static LogicalResult inlineCalls(func::FuncOp program, SymbolTable &symbols) {
  // Each call is paired with its depth, which only recursion takes past the
  // number of functions.
  SmallVector<std::pair<func::CallOp, size_t>> pending;
  for (auto call : program.getOps<func::CallOp>()) {
    pending.emplace_back(call, 0);
  }
  size_t functions = program->getBlock()->getOperations().size();
  size_t inlined = 0;
  while (!pending.empty()) {
    auto [call, depth] = pending.pop_back_val();
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (callee.isExternal() && !call->hasAttr(ttir::kSourceOpsAttr) &&
        !call.getCallee().starts_with("hoisted_")) {
      return call.emitOpError("calls @")
             << call.getCallee() << ", which has no body";
    }
    if (!isGraph(callee)) {
      continue;
    }
    if (callee == program || depth > functions) {
      return call.emitOpError("is recursive, which a graph cannot be");
    }
    inlined += callee.front().getOperations().size();
    if (inlined > kMaxInlinedOps) {
      return call.emitOpError("takes its program past the limit of ")
             << kMaxInlinedOps << " ops";
    }
    OpBuilder builder(call);
    IRMapping values;
    values.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator()) {
      Operation *copy = builder.clone(op, values);
      if (ttir::isTTIR(copy) || isa<func::CallOp>(copy)) {
        ttir::inheritAttributes(copy, call);
      }
      if (auto inner = dyn_cast<func::CallOp>(copy)) {
        pending.emplace_back(inner, depth + 1);
      }
    }
    call->replaceAllUsesWith(
        llvm::map_to_vector(callee.front().getTerminator()->getOperands(),
                            [&](Value value) { return values.lookup(value); }));
    call.erase();
  }
  return success();
}

/// Whether all of a tensor leaves the program, perhaps reshaped or cast.
static bool isReturned(Value tensor) {
  return llvm::any_of(tensor.getUsers(), [](Operation *user) {
    return isa<func::ReturnOp>(user) ||
           (isa<ttir::ReshapeOp, ttir::ToLayoutOp, ttir::TypecastOp>(user) &&
            isReturned(user->getResult(0)));
  });
}

/// Makes whatever reads a cache after an update read the update's result. An
/// argument whose last update is not returned gets a result for it.
static void threadCaches(func::FuncOp program) {
  auto latest = llvm::to_vector_of<Value>(program.getArguments());
  for (Operation &op : program.front()) {
    if (!op.hasTrait<ttir::CacheUpdate>() ||
        op.getOperand(0).getType() != op.getResult(0).getType()) {
      continue;
    }
    Value cache = op.getOperand(0);
    cache.replaceUsesWithIf(op.getResult(0), [&](OpOperand &use) {
      return use.getOwner()->getBlock() == op.getBlock() &&
             op.isBeforeInBlock(use.getOwner());
    });
    llvm::replace(latest, cache, Value(op.getResult(0)));
  }
  Builder builder(program);
  Operation *end = program.front().getTerminator();
  for (auto [index, value] : llvm::enumerate(latest)) {
    if (isa<BlockArgument>(value)) {
      continue;
    }
    program.setArgAttr(index, ttir::kMutatedAttr, builder.getUnitAttr());
    if (!isReturned(value)) {
      (void)program.insertResult(
          end->getNumOperands(), value.getType(),
          builder.getDictionaryAttr(
              {{ttir::kUpdatesAttr, builder.getI32IntegerAttr(index)}}));
      end->insertOperands(end->getNumOperands(), value);
    }
  }
}

/// An empty tensor that is read, and is thus no destination, holds zeros.
static void defineEmptyTensors(func::FuncOp program) {
  for (auto empty :
       llvm::make_early_inc_range(program.getOps<tensor::EmptyOp>())) {
    if (llvm::any_of(empty->getUsers(), [](Operation *user) {
          return isa<func::ReturnOp>(user) || ttir::isTTIR(user);
        })) {
      OpBuilder builder(empty);
      empty->replaceAllUsesWith(ttir::EmptyOp::create(
          builder, empty.getLoc(), empty.getType(), ValueRange()));
      empty.erase();
    }
  }
}

LogicalResult flattenPrograms(ModuleOp module) {
  SymbolTable symbols(module);
  auto graphs = llvm::filter_to_vector(module.getOps<func::FuncOp>(), isGraph);
  for (func::FuncOp graph : graphs) {
    if (failed(checkStraight(graph))) {
      return failure();
    }
    spreadTags(graph);
  }
  auto programs = llvm::filter_to_vector(
      graphs, [](func::FuncOp graph) { return graph.isPublic(); });
  for (func::FuncOp program : programs) {
    if (failed(inlineCalls(program, symbols))) {
      return failure();
    }
  }
  llvm::for_each(programs, defineEmptyTensors);
  llvm::for_each(programs, threadCaches);
  // A file of private functions alone is a test of some pass, so they stay.
  for (func::FuncOp graph : graphs) {
    if (!graph.isPublic() && !programs.empty()) {
      graph.erase();
    }
  }
  return success();
}

} // namespace mlir::tt::import
