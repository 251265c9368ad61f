#include "compiler/Import/Steps.h"

namespace mlir::tt::import {

/// An op with one of these in its name works across devices.
constexpr StringLiteral kCollectiveWords[] = {
    "all_gather",   "all_reduce", "all_to_all",     "collective_",
    "distributed_", "mesh_",      "reduce_scatter", "selective_reduce"};

/// An op with one of these in its name is one that tt-mlir has and we lack.
constexpr StringLiteral kUnsupportedWords[] = {
    "_bw",      "_fw",     "_training",    "adamw",    "chunked_",
    "dropout",  "moe_",    "multi_latent", "quantize", "rand",
    "sampling", "sparse_", "tt_lang"};

std::string suggestName(StringRef name, ArrayRef<StringRef> candidates) {
  auto distance = [&](StringRef candidate) {
    return name.edit_distance_insensitive(candidate);
  };
  const auto *nearest =
      llvm::min_element(candidates, [&](StringRef a, StringRef b) {
        return distance(a) < distance(b);
      });
  if (nearest == candidates.end() ||
      distance(*nearest) > std::max<size_t>(2, name.size() / 2)) {
    return "";
  }
  return ("; did you mean '" + *nearest + "'?").str();
}

bool isForeign(StringRef name) {
  return name.contains('.') &&
         llvm::is_contained(kForeignDialects, name.split('.').first);
}

std::string explainForeign(StringRef name) {
  StringRef dialect = name.split('.').first;
  if (dialect.ends_with("hlo") || dialect == "sdy") {
    return ("'" + name +
            "' is StableHLO, not TTIR; convert the file with tt-mlir's "
            "--stablehlo-to-ttir-pipeline, or have the front end export TTIR")
        .str();
  }
  return ("'" + name + "' is not TTIR; convert the " + dialect +
          " dialect to TTIR first")
      .str();
}

std::string explainUnknownOp(OperationName op) {
  StringRef name = op.getStringRef();
  StringRef dialect = op.getDialectNamespace();
  if (dialect == "ttcore" || dialect == "d2m") {
    return ("'" + name +
            "' comes from a later stage of tt-mlir; give the TTIR from before "
            "its passes")
        .str();
  }
  // A slip in the dialect's name is no other tool's dialect.
  if (name.contains('.') &&
      (isForeign(name) || dialect.edit_distance_insensitive("ttir") > 1)) {
    return explainForeign(name);
  }
  auto isInName = [&](StringRef word) { return name.contains(word); };
  if (llvm::any_of(kCollectiveWords, isInName)) {
    return ("'" + name +
            "' is a collective, and only one device is supported; export the "
            "model for a 1x1 mesh")
        .str();
  }
  if (llvm::any_of(kUnsupportedWords, isInName)) {
    return ("'" + name +
            "' is not supported; have the front end decompose it, or leave it "
            "out of the graph")
        .str();
  }
  SmallVector<StringRef> known;
  for (RegisteredOperationName candidate :
       op.getContext()->getRegisteredOperations()) {
    if (candidate.getDialectNamespace() == "ttir") {
      known.push_back(candidate.getStringRef());
    }
  }
  llvm::sort(known);
  return ("unknown op '" + name + "'" + suggestName(name, known)).str();
}

} // namespace mlir::tt::import
