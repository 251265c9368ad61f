#include "compiler/Import/Import.h"

#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Import/Steps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"

namespace mlir::tt {

constexpr int64_t kMaxRank = 8;
constexpr int64_t kMaxElements = int64_t{1} << 40;

static LogicalResult checkType(Type type, Location location) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor) {
    return success();
  }
  if (!tensor.hasStaticShape()) {
    return emitError(location) << type << " has a dynamic shape; export the "
                               << "model with every length fixed";
  }
  if (tensor.getRank() > kMaxRank) {
    return emitError(location)
           << type << " is past the limit of rank " << kMaxRank;
  }
  int64_t count = 1;
  for (int64_t length : tensor.getShape()) {
    if (length == 0) {
      return emitError(location)
             << type << " is an empty tensor, which is not supported";
    }
    if (llvm::MulOverflow(count, length, count) || count > kMaxElements) {
      return emitError(location)
             << type << " is past the limit of 2^40 elements";
    }
  }
  return success();
}

static LogicalResult checkTypes(TypeRange types, Location location) {
  return success(llvm::all_of(
      types, [&](Type type) { return succeeded(checkType(type, location)); }));
}

static bool isOurs(StringRef attributeName) {
  return llvm::is_contained({"tt", "ttir", "ttcore"},
                            attributeName.split('.').first);
}

/// Leaves an argument or a result with today's attributes, and without those
/// that describe how it is shared among devices.
static FailureOr<DictionaryAttr> upgradeAttributes(func::FuncOp function,
                                                   DictionaryAttr given) {
  NamedAttrList kept;
  for (NamedAttribute attribute : given) {
    StringRef name = attribute.getName();
    Attribute value = attribute.getValue();
    if (name == "tt.argument_type") {
      name = ttir::kArgumentTypeAttr;
    }
    if (name.ends_with(".shard_status") || name.ends_with(".local_shape") ||
        !import::explainForeignOp(name).empty()) {
      continue;
    }
    const StringRef known[] = {ttir::kNameAttr, ttir::kMutatedAttr,
                               ttir::kArgumentTypeAttr, ttir::kWeightDtypeAttr};
    if (isOurs(name) && !llvm::is_contained(known, name)) {
      return emitError(function.getLoc(), "unknown argument attribute '")
             << name << "'" << import::suggestName(name, known);
    }
    if ((name == ttir::kArgumentTypeAttr && !isa<ArgumentTypeAttr>(value)) ||
        ((name == ttir::kNameAttr || name == ttir::kWeightDtypeAttr) &&
         !isa<StringAttr>(value))) {
      return emitError(function.getLoc(), "'")
             << name << "' cannot be " << value;
    }
    kept.set(name, value);
  }
  return kept.getDictionary(function.getContext());
}

static LogicalResult upgradeFunction(func::FuncOp function) {
  if (failed(function.verifyInvariantsImpl())) {
    return failure();
  }
  if (failed(checkTypes(function.getArgumentTypes(), function.getLoc())) ||
      failed(checkTypes(function.getResultTypes(), function.getLoc()))) {
    return failure();
  }
  for (StringAttr name :
       {function.getArgAttrsAttrName(), function.getResAttrsAttrName()}) {
    auto all = function->getAttrOfType<ArrayAttr>(name);
    if (!all) {
      continue;
    }
    SmallVector<Attribute> upgraded;
    for (auto given : all.getAsRange<DictionaryAttr>()) {
      FailureOr<DictionaryAttr> kept = upgradeAttributes(function, given);
      if (failed(kept)) {
        return failure();
      }
      upgraded.push_back(*kept);
    }
    function->setAttr(name, ArrayAttr::get(function.getContext(), upgraded));
  }
  return success();
}

static LogicalResult upgrade(Operation *op) {
  if (auto function = dyn_cast<func::FuncOp>(op)) {
    return upgradeFunction(function);
  }
  StringRef name = op->getName().getStringRef();
  if (op->getName().getDialectNamespace() == "ttir") {
    return failure(failed(checkTypes(op->getOperandTypes(), op->getLoc())) ||
                   failed(checkTypes(op->getResultTypes(), op->getLoc())) ||
                   failed(import::upgradeOp(op)));
  }
  if (std::string advice = import::explainForeignOp(name); !advice.empty()) {
    return emitError(op->getLoc(), advice);
  }
  if (!op->isRegistered()) {
    return emitError(op->getLoc(), "unknown op '") << name << "'";
  }
  return success();
}

LogicalResult importModule(ModuleOp module) {
  module.getContext()->loadDialect<TTDialect, ttir::TTIRDialect>();
  if (failed(import::flattenModules(module))) {
    return failure();
  }
  SmallVector<Operation *> ops;
  module.walk<WalkOrder::PreOrder>([&](Operation *op) {
    ops.push_back(op);
    // A region in a TTIR op is an attribute of it, in all but syntax.
    bool isLeaf = op->getName().getDialectNamespace() == "ttir";
    return isLeaf || isa<RegionOp>(op) ? WalkResult::skip()
                                       : WalkResult::advance();
  });
  if (!llvm::all_of(ops,
                    [](Operation *op) { return succeeded(upgrade(op)); }) ||
      failed(verify(module)) || failed(import::checkRemaps(module))) {
    return failure();
  }
  module.walk([](Operation *op) {
    if (import::isEmpty(op) && op->use_empty()) {
      op->erase();
    }
  });
  return import::flattenPrograms(module);
}

namespace {
struct ImportPass final : PassWrapper<ImportPass, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ImportPass)

  StringRef getArgument() const override { return "ttir-import"; }
  StringRef getDescription() const override {
    return "Read either spelling of TTIR; the tools always do this first";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<TTDialect, ttir::TTIRDialect>();
  }
  void runOnOperation() override {
    if (failed(importModule(getOperation()))) {
      signalPassFailure();
    }
  }
};
} // namespace

std::unique_ptr<Pass> createImportPass() {
  return std::make_unique<ImportPass>();
}

} // namespace mlir::tt
