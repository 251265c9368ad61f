#include "compiler/Conversion/LinalgToLLVM/Steps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

namespace mlir::tt::cpu {

LogicalResult storeBFloatsAsIntegers(ModuleOp module) {
  // Canonicalisation merges the two steps from an integer to a 16-bit float.
  module.walk([](Operation *op) {
    if (isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
        op->getResult(0).getType().isFloat(16)) {
      OpBuilder builder(op->getNextNode());
      Value wide = op->getResult(0);
      auto narrow =
          arith::TruncFOp::create(builder, op->getLoc(), wide.getType(), wide);
      wide.replaceAllUsesExcept(narrow, narrow);
      wide.setType(builder.getF32Type());
    }
  });
  RewritePatternSet patterns(module.getContext());
  arith::populateExpandBFloat16Patterns(patterns);
  walkAndApplyPatterns(module, std::move(patterns));

  Type i16 = IntegerType::get(module.getContext(), 16);
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](BFloat16Type) { return i16; });
  replacer.addReplacement([&](FloatAttr number) -> Attribute {
    return number.getType().isBF16()
               ? IntegerAttr::get(i16, number.getValue().bitcastToAPInt())
               : Attribute(number);
  });
  replacer.addReplacement([&](DenseFPElementsAttr numbers) -> Attribute {
    return numbers.getElementType().isBF16() ? numbers.bitcast(i16) : numbers;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  return success();
}

} // namespace mlir::tt::cpu
