#include "compiler/Support/Spelling.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/Twine.h"

namespace mlir::tt {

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

StringRef findReason(StringRef name,
                     ArrayRef<std::pair<StringLiteral, StringLiteral>> rows) {
  for (auto [words, reason] : rows) {
    if (llvm::any_of(llvm::split(words, ' '),
                     [&](StringRef word) { return name.contains(word); })) {
      return reason;
    }
  }
  return {};
}

} // namespace mlir::tt
