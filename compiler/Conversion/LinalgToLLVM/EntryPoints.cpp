#include "compiler/Conversion/LinalgToLLVM/LinalgToLLVM.h"
#include "compiler/Conversion/LinalgToLLVM/Steps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::tt {

std::string cpuSymbolName(StringRef functionName) {
  std::string symbol = ("tilewright_" + functionName).str();
  llvm::replace(symbol, '.', '_');
  return symbol;
}

/// Keeps a function named `exp` or `free` apart from the C library's.
constexpr StringLiteral kBodySuffix = ".body";

LogicalResult cpu::prepareFunctions(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isPublic()) {
      function.setName((function.getName() + kBodySuffix).str());
    }
    function.removeArgAttrsAttr();
    function.removeResAttrsAttr();
    if (!function->removeAttr(kArgRanksAttrName)) {
      continue;
    }
    unsigned count = function.getNumResults();
    ValueRange arguments = function.getArguments();
    if (arguments.size() < count ||
        !llvm::all_of(arguments.take_back(count),
                      std::mem_fn(&Value::use_empty))) {
      return function.emitOpError(
          "needs an unused destination for each result");
    }
    BitVector destinations(arguments.size() - count);
    destinations.resize(arguments.size(), true);
    if (failed(function.eraseArguments(destinations))) {
      return failure();
    }
  }
  return success();
}

LogicalResult cpu::copyRepeatedResults(ModuleOp module) {
  module.walk([](func::ReturnOp op) {
    ImplicitLocOpBuilder b(op.getLoc(), op);
    DenseSet<Value> seen;
    for (OpOperand &result : op->getOpOperands()) {
      auto type = dyn_cast<MemRefType>(result.get().getType());
      if (type && !seen.insert(result.get()).second) {
        Value copy = memref::AllocOp::create(b, type);
        memref::CopyOp::create(b, result.get(), copy);
        result.set(copy);
      }
    }
  });
  return success();
}

LogicalResult cpu::padEmptyArguments(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic()) {
      continue;
    }
    auto b = ImplicitLocOpBuilder::atBlockBegin(function.getLoc(),
                                                &function.front());
    for (BlockArgument argument : function.getArguments()) {
      auto type = dyn_cast<MemRefType>(argument.getType());
      if (type && llvm::is_contained(type.getShape(), 0)) {
        argument.replaceAllUsesWith(memref::AllocaOp::create(b, type));
        argument.setType(MemRefType::get({}, type.getElementType()));
      }
    }
    function.setType(b.getFunctionType(function.front().getArgumentTypes(),
                                       function.getResultTypes()));
  }
  return success();
}

static void addEntryPoint(LLVM::LLVMFuncOp function) {
  ImplicitLocOpBuilder b(function.getLoc(), function);
  Type pointer = b.getType<LLVM::LLVMPointerType>();
  auto entry = LLVM::LLVMFuncOp::create(
      b, cpuSymbolName(function.getName().drop_back(kBodySuffix.size())),
      LLVM::LLVMFunctionType::get(b.getType<LLVM::LLVMVoidType>(), pointer));
  b.setInsertionPointToStart(entry.addEntryBlock(b));
  SmallVector<Value> buffers;
  for (int32_t i : llvm::seq<int32_t>(function.getNumArguments())) {
    Value slot = LLVM::GEPOp::create(b, pointer, pointer, entry.getArgument(0),
                                     ArrayRef<LLVM::GEPArg>{i});
    buffers.push_back(LLVM::LoadOp::create(b, pointer, slot));
  }
  LLVM::CallOp::create(b, function, buffers);
  LLVM::ReturnOp::create(b, ValueRange());
}

LogicalResult cpu::addEntryPoints(ModuleOp module) {
  for (auto function : llvm::to_vector(module.getOps<LLVM::LLVMFuncOp>())) {
    if (function.isExternal()) {
      continue;
    }
    if (function.getName().ends_with(kBodySuffix)) {
      if (!function.getResultTypes().empty() ||
          !llvm::all_of(function.getArgumentTypes(),
                        llvm::IsaPred<LLVM::LLVMPointerType>)) {
        return emitError(function.getLoc(),
                         "a function for the CPU must take and "
                         "give only tensors");
      }
      addEntryPoint(function);
    }
    function.setLinkage(LLVM::Linkage::Internal);
  }
  module->setAttr(LLVM::LLVMDialect::getTargetTripleAttrName(),
                  StringAttr::get(module.getContext(), kCpuTriple));
  return success();
}

} // namespace mlir::tt
