#include "compiler/Import/Steps.h"

namespace mlir::tt::import {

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

std::string explainForeignOp(StringRef name) {
  StringRef dialect = name.split('.').first;
  if (llvm::is_contained({"stablehlo", "vhlo", "chlo", "mhlo", "sdy"},
                         dialect)) {
    return ("'" + name +
            "' is StableHLO, not TTIR; convert the file with tt-mlir's "
            "--stablehlo-to-ttir-pipeline, or have the front end export TTIR")
        .str();
  }
  if (llvm::is_contained({"tosa", "torch", "onnx", "tf", "tfl"}, dialect)) {
    return ("'" + name + "' is not TTIR; convert the " + dialect +
            " dialect to TTIR first")
        .str();
  }
  return "";
}

} // namespace mlir::tt::import
