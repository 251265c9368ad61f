#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TT/Tags.h"
#include "compiler/Passes.h"
#include "compiler/Support/Shapes.h"
#include "compiler/Transforms/Outlining.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CPUHOISTTRANSFORM
#include "compiler/Passes.h.inc"

/// Bufferization and LLVM both take time quadratic in a function's length.
constexpr size_t kOpsPerFunction = 64;

namespace {

/// The model's ops in a group. The parts of a decomposed op count once, and
/// a constant, which is data, only if it is alone.
struct SourceOps {
  explicit SourceOps(const Group &group) {
    auto computes = [](Operation *op) {
      return getOrigin(op) != "ttir.constant";
    };
    DenseSet<std::pair<Attribute, Location>> seen;
    for (Operation *op : llvm::any_of(group, computes)
                             ? llvm::filter_to_vector(group, computes)
                             : group) {
      StringAttr name = getOrigin(op);
      if (!op->hasAttr(kOriginAttr) ||
          seen.insert({name, op->getLoc()}).second) {
        names.push_back(name);
        locations.push_back(op->getLoc());
      }
    }
  }

  SmallVector<Attribute> names;
  SmallVector<Location> locations;
};

/// Moves groups of ops into functions of `@cpu_module`.
class Hoister {
public:
  explicit Hoister(ModuleOp module);

  /// Replaces the group by a call.
  void hoist(const Group &group);

private:
  func::FuncOp declare(OwningOpRef<func::FuncOp> function, StringRef stem);

  ModuleOp module;
  ModuleOp cpuModule;
  SymbolTable symbols;
  FunctionSet functions;
  /// How many functions have had each stem for a name.
  llvm::StringMap<unsigned> stemCounts;
};

} // namespace

static OwningOpRef<func::FuncOp> outline(const Group &group,
                                         ValueRange arguments,
                                         ValueRange results,
                                         Location location) {
  OpBuilder builder(location.getContext());
  auto function = func::FuncOp::create(
      location, "", builder.getFunctionType(arguments, results));
  Shape ranks = llvm::map_to_vector(arguments, getRank);
  ranks.append(llvm::map_to_vector(results, getRank));
  function->setAttr(kArgRanksAttrName, builder.getI64ArrayAttr(ranks));

  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping values;
  values.map(arguments, function.getArguments());
  for (Operation *op : group) {
    builder.clone(*op, values)->removeAttr(kShouldHoistAttr);
  }
  func::ReturnOp::create(
      builder, location,
      llvm::map_to_vector(results, [&](Value v) { return values.lookup(v); }));
  return function;
}

/// As in `hoisted_ttir.exp_32x32xf32_32x32xf32_func`.
static std::string makeName(TypeRange arguments, const SourceOps &sources) {
  constexpr size_t kMaxNamedTypes = 8;
  std::string name;
  llvm::raw_string_ostream stream(name);
  stream << "hoisted_" << cast<StringAttr>(sources.names.front()).strref();
  if (!llvm::all_equal(sources.names)) {
    stream << "_and_more";
  }
  for (Type type : arguments.take_front(kMaxNamedTypes)) {
    stream << '_';
    for (int64_t length : cast<ShapedType>(type).getShape()) {
      stream << length << 'x';
    }
    stream << getElementTypeOrSelf(type);
  }
  return name + "_func";
}

Hoister::Hoister(ModuleOp module)
    : module(module), cpuModule(findCpuModule(module)), symbols(module) {
  if (!cpuModule) {
    return;
  }
  for (auto function : cpuModule.getOps<func::FuncOp>()) {
    if (symbols.lookup<func::FuncOp>(function.getName())) {
      functions.insert(function);
    }
  }
}

void Hoister::hoist(const Group &group) {
  auto [inputs, outputs] = GroupBoundary(group);
  SourceOps sources(group);
  OpBuilder builder(group.back());
  Location location = builder.getFusedLoc(sources.locations);
  SmallVector<Value> operands(inputs.getArrayRef());
  for (Value output : outputs) {
    operands.push_back(tensor::EmptyOp::create(builder, location,
                                               output.getType(), ValueRange()));
  }
  func::FuncOp callee = declare(outline(group, operands, outputs, location),
                                makeName(ValueRange(operands), sources));
  auto call = func::CallOp::create(builder, location, callee, operands);
  call->setAttr(kSourceOpsAttr, builder.getArrayAttr(sources.names));
  for (auto [output, result] : llvm::zip(outputs, call.getResults())) {
    output.replaceAllUsesWith(result);
  }
  for (Operation *op : llvm::reverse(group)) {
    op->erase();
  }
}

/// Gives the declaration of an equal function, adding this one if need be.
func::FuncOp Hoister::declare(OwningOpRef<func::FuncOp> function,
                              StringRef stem) {
  if (func::FuncOp equal = functions.insert(*function); equal != *function) {
    return symbols.lookup<func::FuncOp>(equal.getName());
  }
  if (!cpuModule) {
    cpuModule = ModuleOp::create(module.getLoc(), "cpu_module");
    cpuModule->setAttr(kCpuModuleAttr, UnitAttr::get(module.getContext()));
    symbols.insert(cpuModule);
  }
  std::string name = stem.str();
  while (symbols.lookup(name)) {
    name = (stem + "_" + Twine(++stemCounts[stem])).str();
  }
  function->setName(name);
  auto declaration = func::FuncOp::create(function->getLoc(), name,
                                          function->getFunctionType());
  declaration.setPrivate();
  symbols.insert(declaration);
  cpuModule.push_back(function.release());
  return declaration;
}

namespace {

struct CpuHoistTransform final
    : impl::CpuHoistTransformBase<CpuHoistTransform> {
  using Base::Base;

  /// Tags `op` if it goes by one of the names, and notes those that it has.
  void tagIfNamed(Operation *op, llvm::StringSet<> &used) {
    StringRef origin = getOrigin(op);
    SmallVector<StringRef> names{origin, origin.split('.').second};
    op->getLoc()->walk([&](Location location) {
      if (auto named = dyn_cast<NameLoc>(location)) {
        names.push_back(named.getName());
      }
      return WalkResult::advance();
    });
    for (StringRef name : names) {
      if (llvm::is_contained(hoistOps, name)) {
        op->setAttr(kShouldHoistAttr, UnitAttr::get(op->getContext()));
        used.insert(name);
      }
    }
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    Hoister hoister(module);
    llvm::StringSet<> used;
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      for (Block *graph : getGraphs(function)) {
        for (Operation &op : *graph) {
          if (isGraphOp(&op)) {
            tagIfNamed(&op, used);
          }
          // As an argument, it shares its bytes with the recorded source.
          if (getLargeConstant(&op)) {
            op.removeAttr(kShouldHoistAttr);
          }
        }
        auto isTagged = [](Operation *op) {
          return isGraphOp(op) && op->hasAttr(kShouldHoistAttr);
        };
        for (const Group &group :
             findGroups(*graph, isTagged, kOpsPerFunction)) {
          hoister.hoist(group);
        }
      }
    }
    for (const std::string &name : hoistOps) {
      if (!used.contains(name)) {
        emitWarning(module.getLoc(), "hoist-ops names '")
            << name << "', which is no op or location in the model";
      }
    }
  }
};

} // namespace
} // namespace mlir::tt
