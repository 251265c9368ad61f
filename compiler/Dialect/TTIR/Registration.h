// MLIR's parser silently drops the keys in `<{...}>` that an op does not
// define. Ops are registered through a wrapper that keeps them in the attribute
// `foreign` instead, for the import to upgrade or reject.

#pragma once

#include "mlir/IR/OpDefinition.h"

namespace mlir::tt::ttir::detail {

/// Moves the entries that are not among `known` into an entry `foreign`.
/// `segments` is the op's count of operand groups, if it records their sizes.
Attribute setForeignAside(Attribute properties, ArrayRef<StringRef> known,
                          size_t segments);

template <typename Op> struct KeepingForeign : Op {
  using Op::Op;

  static TypeID resolveTypeID() { return TypeID::get<Op>(); }

  static LogicalResult
  setPropertiesFromAttr(typename Op::Properties &properties, Attribute given,
                        function_ref<InFlightDiagnostic()> emitError) {
    size_t segments = 0;
    if constexpr (requires { properties.operandSegmentSizes; }) {
      segments = properties.operandSegmentSizes.size();
    }
    return Op::setPropertiesFromAttr(
        properties, setForeignAside(given, Op::getAttributeNames(), segments),
        emitError);
  }
};

template <typename... Ops> void registerOps(Dialect &dialect) {
  (RegisteredOperationName::insert<KeepingForeign<Ops>>(dialect), ...);
}

} // namespace mlir::tt::ttir::detail
