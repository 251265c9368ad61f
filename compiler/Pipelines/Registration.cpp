#include "compiler/Pipelines/Registration.h"

#include "compiler/Conversion/LinalgToLLVM/LinalgToLLVM.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Dialect/TTNN/TTNNOps.h"
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Import/Import.h"
#include "compiler/Passes.h"
#include "compiler/Pipelines/TTNNPipelines.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::tt {

void registerDialects(DialectRegistry &registry) {
  registry.insert<TTDialect, core::CoreDialect, tile::TileDialect,
                  ttir::TTIRDialect, ttkernel::TTKernelDialect,
                  ttmetal::TTMetalDialect, ttnn::TTNNDialect>();
  registerReaderDialects(registry);
  registerCpuDialects(registry);

  registry.insert<arith::ArithDialect, emitc::EmitCDialect, func::FuncDialect,
                  ml_program::MLProgramDialect, scf::SCFDialect,
                  tensor::TensorDialect>();
}

void registerPasses() {
  registerTransformsPasses();
  registerTilewrightPasses();
  registerMetalPipelines();
  registerTTNNPipelines();
}

} // namespace mlir::tt
