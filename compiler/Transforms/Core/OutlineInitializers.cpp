#include "compiler/Analysis/FixedValues.h"
#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"

#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

namespace mlir::tt {

#define GEN_PASS_DEF_OUTLINEINITIALIZERS
#include "compiler/Passes.h.inc"

namespace {

/// The regions that depend on parameters and constants alone, in sets that feed
/// one another. Small sets are the likelier to be the same in another program.
SmallVector<SmallVector<RegionOp>> findFixedSets(func::FuncOp program) {
  DenseSet<Value> values = findFixedValues(program);
  auto fixed =
      llvm::filter_to_vector(getOpsInOrder(program), [&](Operation *op) {
        return isa<RegionOp>(op) && values.contains(op->getResult(0));
      });
  llvm::EquivalenceClasses<Operation *> sets;
  for (Operation *op : fixed) {
    sets.insert(op);
    for (Value input : op->getOperands()) {
      if (auto producer = input.getDefiningOp<RegionOp>()) {
        sets.unionSets(producer, op);
      }
    }
  }
  llvm::MapVector<Operation *, SmallVector<RegionOp>> members;
  for (Operation *op : fixed) {
    members[sets.getLeaderValue(op)].push_back(cast<RegionOp>(op));
  }
  return llvm::to_vector(llvm::make_second_range(members));
}

/// A hash of all that the function's results depend on, but its arguments.
std::string computeKey(func::FuncOp function, ModuleOp module) {
  llvm::BLAKE3 hash;
  OwningOpRef<func::FuncOp> bare = function.clone();
  bare->walk([&](Operation *op) {
    op->removeAttr(kOriginAttr);
    op->removeAttr(kFusionGroupAttr);
    if (DenseElementsAttr value = getLargeConstant(op)) {
      hash.update(
          StringRef(value.getRawData().data(), value.getRawData().size()));
      op->removeAttr("value");
    }
  });
  std::string text = TILEWRIGHT_VERSION;
  llvm::raw_string_ostream stream(text);
  stream << module->getAttr(kSystemDescAttrName)
         << module->getAttr(kDeviceAttrName);
  bare->print(stream, OpPrintingFlags()
                          .enableDebugInfo(false)
                          .printGenericOpForm()
                          .useLocalScope());
  hash.update(text);
  return llvm::toHex(hash.final<16>(), /*LowerCase=*/true);
}

class Outliner {
public:
  explicit Outliner(func::FuncOp program)
      : program(program), builder(program.getContext()) {}

  void outline(ArrayRef<RegionOp> regions, StringRef name,
               SymbolTable &symbols) {
    Location loc = RegionOp(regions.back()).getLoc();
    auto function =
        func::FuncOp::create(loc, "", builder.getFunctionType({}, {}));
    builder.setInsertionPointToStart(function.addEntryBlock());
    DenseSet<Operation *> members(regions.begin(), regions.end());
    SmallVector<Value> outputs;
    for (RegionOp region : regions) {
      copy(region);
      if (llvm::any_of(region->getUsers(), [&](Operation *user) {
            return !members.contains(user);
          })) {
        outputs.push_back(region);
      }
    }
    auto results = llvm::map_to_vector(
        outputs, [&](Value output) { return values.lookup(output); });
    func::ReturnOp::create(builder, loc, results);
    function.setType(
        builder.getFunctionType(ValueRange(inputs), ValueRange(results)));
    function->setAttr(kInitializerAttrName,
                      builder.getStringAttr(computeKey(
                          function, cast<ModuleOp>(symbols.getOp()))));
    function.setName(name);
    function.setPrivate();
    symbols.insert(function, Block::iterator(program));

    builder.setInsertionPointToStart(&program.front());
    auto call = func::CallOp::create(builder, loc, function, inputs);
    for (auto [output, result] : llvm::zip(outputs, call.getResults())) {
      output.replaceAllUsesWith(result);
    }
    for (RegionOp region : llvm::reverse(regions)) {
      region.erase();
    }
  }

private:
  /// Copies into the function what computes a value.
  void copy(Value value) {
    if (values.contains(value)) {
      return;
    }
    if (Operation *op = value.getDefiningOp()) {
      llvm::for_each(op->getOperands(), [&](Value operand) { copy(operand); });
      builder.clone(*op, values);
    } else {
      inputs.push_back(value);
      values.map(value, builder.getBlock()->addArgument(value.getType(),
                                                        value.getLoc()));
    }
  }

  func::FuncOp program;
  OpBuilder builder;
  IRMapping values;
  SmallVector<Value> inputs;
};

struct OutlineInitializers final
    : impl::OutlineInitializersBase<OutlineInitializers> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (func::FuncOp program : getPrograms(getOperation())) {
      for (auto [number, regions] : llvm::enumerate(findFixedSets(program))) {
        Outliner(program).outline(
            regions, (program.getName() + ".init" + Twine(number)).str(),
            symbols);
      }
      eraseUnusedOps(program);
    }
  }
};

} // namespace
} // namespace mlir::tt
