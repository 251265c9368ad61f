#include "compiler/Registration.h"

#include "compiler/Conversion/LinalgToLLVM/LinalgToLLVM.h"
#include "compiler/Conversion/TTIRToLinalg/TTIRToLinalg.h"
#include "compiler/Conversion/TTIRToTTNN/TTIRToTTNN.h"
#include "compiler/Conversion/TTNNToTTIR/TTNNToTTIR.h"
#include "compiler/Dialect/TTIR/Decompose/Decompose.h"
#include "compiler/Dialect/TTIR/Hoist/Hoist.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Dialect/TTMetal/TTMetalOps.h"
#include "compiler/Dialect/TTNN/TTNNOps.h"
#include "compiler/Import/Import.h"
#include "compiler/Pipelines/TTNNPipelines.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/Passes.h"

namespace mlir::tt {

void registerDialects(DialectRegistry &registry) {
  registry
      .insert<TTDialect, ttkernel::TTKernelDialect, ttmetal::TTMetalDialect>();
  registry.insert<ttir::TTIRDialect>();
  registry.insert<ttnn::TTNNDialect>();
  registerReaderDialects(registry);
  registerCpuDialects(registry);

  registry.insert<arith::ArithDialect, emitc::EmitCDialect, func::FuncDialect,
                  scf::SCFDialect, tensor::TensorDialect>();
}

void registerPasses() {
  registerTransformsPasses();
  registerMetalPasses();
  registerPipelines();
  registerTTNNPipelines();
  registerPass(createImportPass);
  registerPass(createDecomposePass);
  registerPass([] { return createCpuHoistTransformPass(); });
  registerPass(createConvertTTIRToLinalgPass);
  registerPass(createLinalgToLLVMPass);
  registerPass(createConvertTTIRToTTNNPass);
  registerPass(createTTNNDeallocatePass);
  registerPass(createConvertTTNNToTTIRPass);
}

} // namespace mlir::tt
