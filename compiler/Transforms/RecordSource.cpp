#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Passes.h"

namespace mlir::tt {

#define GEN_PASS_DEF_RECORDSOURCE
#include "compiler/Passes.h.inc"

namespace {

struct RecordSource final : impl::RecordSourceBase<RecordSource> {
  void runOnOperation() override {
    // IR that is partly lowered already has its record.
    if (!getOperation()->hasAttr(kTTIRAttrName)) {
      recordText(getOperation(), kTTIRAttrName, getOperation());
    }
  }
};

} // namespace
} // namespace mlir::tt
