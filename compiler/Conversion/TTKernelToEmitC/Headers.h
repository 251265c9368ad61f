#pragma once

#include "compiler/Dialect/TTKernel/TTKernelAttrs.h"

namespace mlir::tt {

/// On a function that was converted to EmitC: the headers that it needs.
constexpr StringLiteral kHeadersAttrName = "ttkernel.headers";

/// The headers that a kernel's calls need, before or after that conversion.
inline SmallVector<StringRef> getHeaders(Region &kernel) {
  if (auto known =
          kernel.getParentOp()->getAttrOfType<ArrayAttr>(kHeadersAttrName)) {
    return llvm::to_vector(known.getAsValueRange<StringAttr>());
  }
  SetVector<StringRef, SmallVector<StringRef>> headers;
  kernel.walk(
      [&](ttkernel::KernelCall call) { headers.insert(call.getHeader()); });
  headers.remove("");
  return headers.takeVector();
}

} // namespace mlir::tt
