#include "compiler/Dialect/TT/Tags.h"

namespace mlir::tt {

void inheritAttributes(Operation *op, Operation *from) {
  for (StringRef name : kInheritedAttrs) {
    if (Attribute value = from->getDiscardableAttr(name);
        value && !op->getDiscardableAttr(name)) {
      op->setDiscardableAttr(name, value);
    }
  }
}

StringAttr getOrigin(Operation *op) {
  auto origin = op->getAttrOfType<StringAttr>(kOriginAttr);
  return origin ? origin : op->getName().getIdentifier();
}

std::optional<bool> getChoice(Operation *op, StringRef name) {
  if (auto flag = op->getAttrOfType<BoolAttr>(name)) {
    return flag.getValue();
  }
  auto text = op->getAttrOfType<StringAttr>(name);
  return text && text != "auto" ? std::optional(text == "true") : std::nullopt;
}

bool allowsFastMath(Operation *op) {
  return getChoice(op, kFastMathAttrName) == true ||
         getChoice(op, kFp32DestAccAttrName) == false;
}

} // namespace mlir::tt
