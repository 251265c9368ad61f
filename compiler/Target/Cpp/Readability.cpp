#include "compiler/Target/Cpp/Readability.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::tt {
namespace {

constexpr StringLiteral kMarker = "// name: ";

bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }

void inlineConstant(emitc::ConstantOp op) {
  auto value = dyn_cast<IntegerAttr>(op.getValue());
  if (!value || !value.getType().isSignlessInteger(32)) {
    return;
  }
  OpBuilder builder(op);
  for (OpOperand &use : llvm::make_early_inc_range(op->getUses())) {
    // Large numbers that are passed or stored are bit patterns.
    bool isBits = std::abs(value.getInt()) >= (1 << 23) &&
                  isa<emitc::CallOpaqueOp, emitc::AssignOp>(use.getOwner());
    use.set(emitc::LiteralOp::create(
        builder, op.getLoc(), op.getType(),
        isBits ? "0x" + llvm::utohexstr(value.getValue().getZExtValue(), true)
               : std::to_string(value.getInt())));
  }
  op.erase();
}

void markName(Operation *op) {
  auto loc = dyn_cast<FusedLoc>(op->getLoc());
  auto name =
      loc ? dyn_cast_if_present<StringAttr>(loc.getMetadata()) : nullptr;
  if (!name || name.empty() || llvm::isDigit(name.strref().front()) ||
      !llvm::all_of(name, isWordCharacter)) {
    return;
  }
  OpBuilder builder(op->getContext());
  Value value;
  if (auto loop = dyn_cast<emitc::ForOp>(op)) {
    builder.setInsertionPointToStart(loop.getBody());
    value = loop.getInductionVar();
  } else if (op->getNumResults() == 1 &&
             !isa<emitc::LiteralOp, emitc::SubscriptOp>(op) &&
             llvm::any_of(op->getUsers(), [&](Operation *user) {
               return user->getLoc() != loc;
             })) {
    // Of the ops that one op became, this is the last.
    builder.setInsertionPointAfter(op);
    value = op->getResult(0);
  }
  if (!value) {
    return;
  }
  emitc::VerbatimOp::create(builder, builder.getUnknownLoc(),
                            (kMarker + name.strref() + " {}").str(), value);
}

struct MarkNames final : PassWrapper<MarkNames, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MarkNames)

  void runOnOperation() override {
    getOperation()->walk(inlineConstant);
    getOperation()->walk(markName);
  }
};

} // namespace

std::unique_ptr<Pass> createMarkNamesPass() {
  return std::make_unique<MarkNames>();
}

std::string applyNames(StringRef text) {
  struct Variable {
    std::string name;
    /// The indentation of its scope.
    size_t depth;
  };
  llvm::StringMap<Variable> variables;
  SmallVector<StringRef> lines;
  for (StringRef line : llvm::split(text.rtrim(), '\n')) {
    if (StringRef marker = line.ltrim(); marker.consume_front(kMarker)) {
      auto [name, id] = marker.split(' ');
      variables[id] = {name.str(), line.find_first_not_of(' ')};
    } else if (line.trim() != "return;") {
      lines.push_back(line);
    }
  }

  std::string result;
  SmallVector<const Variable *> visible;
  llvm::StringSet<> declared;
  auto declare = [&](Variable &variable) {
    std::string stem = variable.name;
    for (int n = 2; llvm::any_of(visible,
                                 [&](const Variable *other) {
                                   return other->name == variable.name;
                                 });
         ++n) {
      variable.name = stem + std::to_string(n);
    }
    visible.push_back(&variable);
  };
  for (StringRef line : lines) {
    llvm::erase_if(visible, [&](const Variable *variable) {
      return variable->depth > line.find_first_not_of(' ');
    });
    while (!line.empty()) {
      StringRef word = line.take_while(isWordCharacter);
      word = word.empty() ? line.take_front() : word;
      line = line.drop_front(word.size());
      auto found = variables.find(word);
      if (found != variables.end() && declared.insert(word).second) {
        declare(found->second);
      }
      result += found == variables.end() ? word : found->second.name;
    }
    result += '\n';
  }
  return result;
}

} // namespace mlir::tt
