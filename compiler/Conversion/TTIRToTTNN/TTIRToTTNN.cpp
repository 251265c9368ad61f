// Gives each TTIR op its twin in the library, and each tensor a layout and a
// place. A tensor moves when it is first needed elsewhere, and only once.

#include "compiler/Conversion/TTIRToTTNN/Rewrites.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Dialect/TT/TTDialect.h"
#include "compiler/Dialect/TTIR/TTIRDialect.h"
#include "compiler/Dialect/TTNN/LibraryOps.h"
#include "compiler/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CONVERTTTIRTOTTNN
#include "compiler/Passes.h.inc"

namespace {

using ttnn::Layout;
using ttnn::Place;

Type getHostType(Type tensor) {
  return ttnn::withLayout(tensor, Layout::RowMajor, Place::Host);
}

bool runsOnHost(Operation *op) { return isa<func::CallOp, func::ReturnOp>(op); }

/// A hoisted function's last operands are destinations, one for each result.
/// In TTNN a call allocates its own results, as any other op does.
void dropDestinations(func::FuncOp function) {
  if (function.isExternal()) {
    size_t count = function.getNumResults();
    function.setType(function.getFunctionType().clone(
        function.getArgumentTypes().drop_back(count),
        function.getResultTypes()));
  }
  for (auto call : function.getOps<func::CallOp>()) {
    for (size_t i = 0; i < call.getNumResults(); i++) {
      Operation *empty = call.getOperands().back().getDefiningOp();
      call->eraseOperand(call.getNumOperands() - 1);
      if (empty && empty->use_empty()) {
        empty->erase();
      }
    }
  }
}

void setHostSignature(func::FuncOp function) {
  function.setType(FunctionType::get(
      function.getContext(),
      llvm::map_to_vector(function.getArgumentTypes(), getHostType),
      llvm::map_to_vector(function.getResultTypes(), getHostType)));
}

class ProgramConverter {
public:
  explicit ProgramConverter(func::FuncOp program)
      : body(program.front()), builder(program.getContext()) {}

  void run() {
    for (BlockArgument argument : body.getArguments()) {
      argument.setType(getHostType(argument.getType()));
    }
    for (Operation &op : llvm::make_early_inc_range(body)) {
      builder.setInsertionPoint(&op);
      if (runsOnHost(&op)) {
        convertHostOp(&op);
      } else {
        convertDeviceOp(&op);
      }
    }
  }

private:
  void convertHostOp(Operation *op) {
    op->setOperands(place(op->getOperands(), Place::Host, op->getLoc()));
    for (Value result : op->getResults()) {
      result.setType(getHostType(result.getType()));
    }
  }

  void convertDeviceOp(Operation *op) {
    SmallVector<Value> operands =
        place(op->getOperands(), Place::DRAM, op->getLoc());
    if (operands.empty() && !llvm::all_of(op->getUsers(), runsOnHost)) {
      operands.push_back(getDevice(op->getLoc()));
    }
    op->replaceAllUsesWith(ttnn::createLibraryOp(builder, op, operands));
    op->erase();
  }

  SmallVector<Value> place(ValueRange values, Place where, Location location) {
    return llvm::map_to_vector(values, [&](Value value) {
      if (ttnn::getLayout(value.getType()).getPlace() == where) {
        return value;
      }
      if (!moved.contains(value)) {
        moved[value] = where == Place::Host ? toHost(value, location)
                                            : toDevice(value, location);
      }
      return moved[value];
    });
  }

  // Layouts change on the host, where no bit of an f32 is lost.
  Value toDevice(Value x, Location location) {
    Value device = getDevice(location);
    x = ttnn::ToLayoutOp::create(
        builder, location,
        ttnn::withLayout(x.getType(), Layout::Tile, Place::Host), x);
    return ttnn::ToDeviceOp::create(
        builder, location,
        ttnn::withLayout(x.getType(), Layout::Tile, Place::DRAM), x, device);
  }

  Value toHost(Value x, Location location) {
    x = ttnn::FromDeviceOp::create(
        builder, location,
        ttnn::withLayout(x.getType(), Layout::Tile, Place::Host), x);
    return ttnn::ToLayoutOp::create(builder, location, getHostType(x.getType()),
                                    x);
  }

  Value getDevice(Location location) {
    if (!device) {
      device = ttnn::GetDeviceOp::create(builder, location,
                                         builder.getType<ttnn::DeviceType>());
    }
    return device;
  }

  Block &body;
  OpBuilder builder;
  Value device;
  /// The copy of a tensor in the other place.
  DenseMap<Value, Value> moved;
};

bool isConverted(func::FuncOp function) {
  return llvm::any_of(
      llvm::concat<const Type>(function.getArgumentTypes(),
                               function.getResultTypes()),
      [](Type type) { return ttnn::getLayout(type) != nullptr; });
}

LogicalResult checkTypes(TypeRange types, Location location) {
  for (Type type : types) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || tensor.getEncoding()) {
      return emitError(location)
             << "the TTNN path takes tensors without a layout, not " << type
             << "; explicit layouts need --ttir-to-ttmetal-pipeline";
    }
  }
  return success();
}

LogicalResult checkConvertible(func::FuncOp function) {
  if (failed(checkTypes(function.getArgumentTypes(), function.getLoc())) ||
      failed(checkTypes(function.getResultTypes(), function.getLoc()))) {
    return failure();
  }
  if (llvm::any_of(llvm::seq(function.getNumArguments()), [&](unsigned index) {
        return function.getArgAttr(index, kGlobalAttr);
      })) {
    return function.emitOpError("has a global, which the TTNN path lacks; use "
                                "--ttir-to-ttmetal-pipeline");
  }
  for (Operation &op : function.getOps()) {
    if (isControlFlow(&op) || isa<tensor::ExtractOp>(op) ||
        op.getName().getDialectNamespace() == "tile") {
      return op.emitOpError("is control flow or a tile program, which the TTNN "
                            "path lacks; use --ttir-to-ttmetal-pipeline");
    }
    if (!runsOnHost(&op) && !isGraphOp(&op)) {
      return op.emitOpError("is not TTIR; convert the ")
             << op.getName().getDialectNamespace() << " dialect to TTIR first";
    }
    if (op.hasAttr(kShouldHoistAttr)) {
      return op.emitOpError("is tagged to run on the CPU; run "
                            "--ttir-cpu-hoist-transform first");
    }
    if (failed(checkTypes(op.getResultTypes(), op.getLoc()))) {
      return failure();
    }
  }
  return success();
}

struct ConvertTTIRToTTNN final
    : impl::ConvertTTIRToTTNNBase<ConvertTTIRToTTNN> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(
            forEachProgram(getOperation(), [](auto) { return success(); }))) {
      return signalPassFailure();
    }
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal() && !isConverted(function) &&
          function.getNumArguments() < function.getNumResults()) {
        function.emitOpError("lacks a destination for each result");
        return signalPassFailure();
      }
    }
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (isConverted(function)) {
        continue;
      }
      dropDestinations(function);
      if (failed(checkConvertible(function))) {
        return signalPassFailure();
      }
      if (!function.isExternal()) {
        rewriteForLibrary(function);
        ProgramConverter(function).run();
      }
      setHostSignature(function);
    }
  }
};

} // namespace
} // namespace mlir::tt
