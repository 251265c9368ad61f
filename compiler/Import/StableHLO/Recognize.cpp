// StableHLO has no softmax, norm or activation, so front ends spell them out.
// As TTIR's own ops they compute in f32 and round once, and reach the kernels
// that PyTorch's do. One whose parts are also used elsewhere, as by a gradient,
// stays as it is.

#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Import/StableHLO/Pattern.h"
#include "compiler/Import/StableHLO/Rules.h"

#include <cmath>
#include <numbers>

namespace mlir::tt::stablehlo {
namespace {

struct Spelling {
  /// The TTIR op, which takes the tensor `x`. Its result is multiplied by
  /// `weight`, if the pattern has that.
  StringRef op;
  Pattern pattern;
  StringRef approximate = {};
};

std::vector<Spelling> listSpellings() {
  auto of = [](StringRef name, Pattern operand) {
    return Pattern::op(name, {std::move(operand)});
  };
  auto squared = [&](const Pattern &y) {
    return of("square", y) | y * y | Pattern::op("pow", {y, 2});
  };
  const Pattern x = Pattern::tensor("x");
  auto halfOfXTimes = [&](const Pattern &y) {
    return x * (y * 0.5) | (x * 0.5) * y | (x * y) * 0.5;
  };
  auto normalized = [&](const Pattern &y, const Pattern &variance) {
    Pattern padded = variance + Pattern::number("epsilon");
    return y * (of("rsqrt", padded) * Pattern::tensor("weight")) |
           y * of("rsqrt", padded) | y / of("sqrt", padded);
  };

  const Pattern top = Pattern::reduction("max", x);
  const Pattern powers =
      of("exp", x - (Pattern::op("maximum", {top, -HUGE_VAL}) | top));

  const Pattern centred = x - Pattern::mean(x);
  const Pattern moments = Pattern::mean(squared(x)) - squared(Pattern::mean(x));
  const Pattern variance = Pattern::op("maximum", {moments, 0}) | moments |
                           Pattern::mean(squared(centred));

  const double half = std::sqrt(0.5);
  const Pattern cube = squared(x) * x | Pattern::op("pow", {x, 3});
  const Pattern inner = (x + cube * 0.044715) * std::sqrt(2 / std::numbers::pi);
  const Pattern sigmoid = 1 / (of("exp", of("neg", x)) + 1);

  return {
      {"softmax", powers / Pattern::reduction("sum", powers)},
      {"layer_norm", normalized(centred, variance)},
      {"rms_norm", normalized(x - 0 | x, Pattern::mean(squared(x)))},
      {"gelu", halfOfXTimes(of("tanh", inner) + 1), "tanh"},
      {"gelu", halfOfXTimes(of("erfc", of("neg", x) * half) |
                            of("erf", x * half | x / std::numbers::sqrt2) + 1)},
      {"silu", x * (sigmoid | of("sigmoid", x))},
      {"sigmoid", sigmoid}};
}

Value recognize(Operation *root, const Spelling &spelling) {
  Value result = root->getResult(0);
  std::optional<Match> match = spelling.pattern.match(result);
  bool isNorm = spelling.op.ends_with("norm");
  if (!match || !match->mayReplace(root) ||
      (isNorm && match->axis != getRank(result) - 1)) {
    return {};
  }
  TTIRBuilder b(root);
  SmallVector<NamedAttribute> attributes;
  if (isNorm) {
    attributes = {b.list("normalized_shape", match->shape.back()),
                  b.number("epsilon", match->numbers.at("epsilon")),
                  b.present({1, 0, 0})};
  } else if (match->axis) {
    attributes = {b.integer("dimension", *match->axis)};
  } else if (!spelling.approximate.empty()) {
    attributes = {b.text("approximate", spelling.approximate)};
  }
  Value whole =
      b.emit(spelling.op, result.getType(),
             match->tensors.at("x").build(b, match->shape), attributes);
  auto weight = match->tensors.find("weight");
  return weight == match->tensors.end()
             ? whole
             : b(whole) * b.cast(weight->second.build(b, match->shape),
                                 getElementType(whole));
}

/// From the last op to the first, so that the longest formula is found first.
void replaceEach(Operation *program, function_ref<Value(Operation *)> replace) {
  SmallVector<Operation *> ops;
  program->walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops)) {
    if (!isGraphOp(op) || op->hasTrait<ttir::CacheUpdate>()) {
      continue;
    }
    if (!op->use_empty() && op->getNumResults() == 1 &&
        getElementType(op->getResult(0)).isFloat() &&
        !isEmpty(op->getResult(0))) {
      if (Value replacement = replace(op)) {
        op->getResult(0).replaceAllUsesWith(replacement);
      }
    }
    if (op->use_empty()) {
      op->erase();
    }
  }
}

} // namespace

void recognizeNetworkOps(Operation *program) {
  static const std::vector<Spelling> kSpellings = listSpellings();
  // An unused op would seem to need the parts of a formula.
  replaceEach(program, [](Operation *) { return Value(); });
  replaceEach(program, [](Operation *op) -> Value {
    if (!llvm::is_contained({"div", "multiply"},
                            op->getName().stripDialect())) {
      return {};
    }
    for (const Spelling &spelling : kSpellings) {
      if (Value replacement = recognize(op, spelling)) {
        return replacement;
      }
    }
    return {};
  });
  replaceEach(program, recognizeAttention);
}

} // namespace mlir::tt::stablehlo
