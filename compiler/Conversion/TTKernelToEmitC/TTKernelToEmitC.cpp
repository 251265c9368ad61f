#include "compiler/Conversion/TTKernelToEmitC/Headers.h"
#include "compiler/Dialect/TTKernel/TTKernelOps.h"
#include "compiler/Passes.h"

#include "mlir/Conversion/ArithToEmitC/ArithToEmitC.h"
#include "mlir/Conversion/SCFToEmitC/SCFToEmitC.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/EmitC/Transforms/TypeConversions.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/DialectConversion.h"

namespace mlir::tt {

#define GEN_PASS_DEF_CONVERTTTKERNELTOEMITC
#include "compiler/Passes.h.inc"

namespace {

using namespace ttkernel;
using Rewriter = ConversionPatternRewriter;

std::string spellPointer(L1AddrPtrType type) {
  return "volatile tt_l1_ptr uint" + std::to_string(type.getWidth()) + "_t *";
}

std::string spellGenerator(AddrGenType type) {
  return type.getDram() ? "InterleavedAddrGen<true>"
                        : "InterleavedAddrGen<false>";
}

std::string spellPort(CBType type) {
  constexpr std::array kGroups = {"c_in", "dataflow", "c_out", "c_intermed"};
  return "::tt::CB::" + std::string(kGroups[type.getIndex() / 8]) +
         std::to_string(type.getIndex() % 8);
}

/// Patterns drop attributes but keep locations, so names travel in those.
Location withName(Location loc, Attribute name) {
  return FusedLoc::get(loc.getContext(), {loc}, name);
}

struct KernelTypeConverter final : TypeConverter {
  explicit KernelTypeConverter(MLIRContext *context) {
    auto opaque = [context](StringRef text) {
      return emitc::OpaqueType::get(context, text);
    };
    addConversion([](Type type) { return type; });
    populateEmitCSizeTTypeConversions(*this);
    addConversion([=](CBType) { return opaque("::tt::CB"); });
    addConversion([=](NocAddrType) { return opaque("uint64_t"); });
    addConversion(
        [=](AddrGenType type) { return opaque(spellGenerator(type)); });
    addConversion([=](L1AddrPtrType type) {
      return opaque(spellPointer(type) + "const");
    });
  }
};

struct LowerCall final : OpInterfaceConversionPattern<KernelCall> {
  using OpInterfaceConversionPattern::OpInterfaceConversionPattern;

  LogicalResult matchAndRewrite(KernelCall op, ArrayRef<Value> operands,
                                Rewriter &rewriter) const override {
    SmallVector<Type> results;
    if (failed(
            getTypeConverter()->convertTypes(op->getResultTypes(), results))) {
      return failure();
    }
    rewriter.replaceOpWithNewOp<emitc::CallOpaqueOp>(
        op, results, op.getFunction(), operands);
    return success();
  }
};

/// Builds what replaces an op from its converted operands and result type.
using Lowering =
    std::function<LogicalResult(Operation *, ValueRange, Type, Rewriter &)>;

struct LowerWith final : ConversionPattern {
  LowerWith(const TypeConverter &types, MLIRContext *context, StringRef name,
            Lowering lower)
      : ConversionPattern(types, name, /*benefit=*/2, context),
        lower(std::move(lower)) {}

  LogicalResult matchAndRewrite(Operation *op, ArrayRef<Value> operands,
                                Rewriter &rewriter) const override {
    Type result =
        op->getNumResults()
            ? getTypeConverter()->convertType(op->getResult(0).getType())
            : nullptr;
    return lower(op, operands, result, rewriter);
  }

  Lowering lower;
};

Value subscript(Rewriter &rewriter, Location loc, Value pointer, Value index) {
  return emitc::SubscriptOp::create(
      rewriter, loc, emitc::LValueType::get(rewriter.getI32Type()), pointer,
      index);
}

template <emitc::CmpPredicate predicate>
LogicalResult lowerMinMax(Operation *op, ValueRange args, Type type,
                          Rewriter &rewriter) {
  Value first =
      emitc::CmpOp::create(rewriter, op->getLoc(), rewriter.getI1Type(),
                           predicate, args[0], args[1]);
  rewriter.replaceOpWithNewOp<emitc::ConditionalOp>(op, type, first, args[0],
                                                    args[1]);
  return success();
}

void populatePatterns(const TypeConverter &types, RewritePatternSet &patterns,
                      int &generators) {
  patterns.add<LowerCall>(types, patterns.getContext());
  auto add = [&](StringRef name, Lowering lower) {
    patterns.add<LowerWith>(types, patterns.getContext(), name,
                            std::move(lower));
  };
  add(ttkernel::ReturnOp::getOperationName(),
      [](Operation *op, ValueRange, Type, Rewriter &rewriter) {
        rewriter.replaceOpWithNewOp<func::ReturnOp>(op);
        return success();
      });
  add(L1PointerOp::getOperationName(),
      [](Operation *op, ValueRange args, Type type, Rewriter &rewriter) {
        rewriter.replaceOpWithNewOp<emitc::CallOpaqueOp>(
            op, type,
            "reinterpret_cast<" +
                spellPointer(cast<L1PointerOp>(op).getType()) + ">",
            args);
        return success();
      });
  add(LoadFromL1Op::getOperationName(),
      [](Operation *op, ValueRange args, Type type, Rewriter &rewriter) {
        rewriter.replaceOpWithNewOp<emitc::LoadOp>(
            op, type, subscript(rewriter, op->getLoc(), args[0], args[1]));
        return success();
      });
  add(StoreToL1Op::getOperationName(),
      [](Operation *op, ValueRange args, Type, Rewriter &rewriter) {
        rewriter.replaceOpWithNewOp<emitc::AssignOp>(
            op, subscript(rewriter, op->getLoc(), args[1], args[2]), args[0]);
        return success();
      });
  add(ZerosAddressOp::getOperationName(), [](Operation *op, ValueRange,
                                             Type type, Rewriter &rewriter) {
    rewriter.replaceOpWithNewOp<emitc::LiteralOp>(op, type, "MEM_ZEROS_BASE");
    return success();
  });
  // It is an aggregate with constant members, which no EmitC op can initialise.
  add(InterleavedAddrGenOp::getOperationName(),
      [&](Operation *op, ValueRange args, Type type, Rewriter &rewriter) {
        auto given = op->getAttrOfType<StringAttr>(kNameAttrName);
        std::string name =
            given ? given.str() : "pages" + std::to_string(generators++);
        emitc::VerbatimOp::create(
            rewriter, op->getLoc(),
            "const " + cast<emitc::OpaqueType>(type).getValue().str() + " " +
                name + "{{uint32_t({}), uint32_t({})};",
            args);
        rewriter.replaceOpWithNewOp<emitc::LiteralOp>(op, type, name);
        return success();
      });

  // MLIR lacks these, or guards and casts them past reading.
  add(arith::MinSIOp::getOperationName(), lowerMinMax<emitc::CmpPredicate::lt>);
  add(arith::MaxSIOp::getOperationName(), lowerMinMax<emitc::CmpPredicate::gt>);
  add(arith::AndIOp::getOperationName(),
      [](Operation *op, ValueRange args, Type type, Rewriter &rewriter) {
        if (type.isInteger(1)) {
          rewriter.replaceOpWithNewOp<emitc::LogicalAndOp>(op, type, args);
        } else {
          rewriter.replaceOpWithNewOp<emitc::BitwiseAndOp>(op, type, args);
        }
        return success();
      });
  add(arith::ShRSIOp::getOperationName(),
      [](Operation *op, ValueRange args, Type type, Rewriter &rewriter) {
        APInt amount;
        if (!type.isInteger(32) ||
            !matchPattern(op->getOperand(1), m_ConstantInt(&amount)) ||
            amount.uge(32)) {
          return failure();
        }
        rewriter.replaceOpWithNewOp<emitc::BitwiseRightShiftOp>(op, type, args);
        return success();
      });
}

LogicalResult convertKernel(func::FuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  KernelTypeConverter types(context);
  kernel->setAttr(kHeadersAttrName, Builder(context).getStrArrayAttr(
                                        getHeaders(kernel.getBody())));
  kernel.walk([](Operation *op) {
    if (Attribute name = op->getAttr(kNameAttrName)) {
      op->setLoc(withName(op->getLoc(), name));
    }
  });
  Block &body = kernel.front();
  auto builder = OpBuilder::atBlockBegin(&body);
  for (BlockArgument argument : body.getArguments()) {
    if (auto cb = dyn_cast<CBType>(argument.getType())) {
      Location loc = withName(
          kernel.getLoc(), builder.getStringAttr(stringifyEnum(cb.getPort())));
      Value port = emitc::ConstantOp::create(
          builder, loc, types.convertType(cb),
          emitc::OpaqueAttr::get(context, spellPort(cb)));
      argument.replaceAllUsesWith(port);
    }
  }
  body.eraseArguments([](BlockArgument a) { return isa<CBType>(a.getType()); });
  kernel.setType(builder.getFunctionType(body.getArgumentTypes(), {}));

  RewritePatternSet patterns(context);
  int generators = 0;
  populatePatterns(types, patterns, generators);
  populateArithToEmitCPatterns(types, patterns);
  populateSCFToEmitCConversionPatterns(patterns, types);
  ConversionTarget target(*context);
  target.addLegalDialect<emitc::EmitCDialect, func::FuncDialect>();
  return applyFullConversion(kernel, target, std::move(patterns));
}

struct ConvertTTKernelToEmitC final
    : impl::ConvertTTKernelToEmitCBase<ConvertTTKernelToEmitC> {
  void runOnOperation() override {
    getOperation()->walk([&](func::FuncOp function) {
      if (!function.isExternal() &&
          isa<ttkernel::ReturnOp>(function.front().back()) &&
          failed(convertKernel(function))) {
        signalPassFailure();
      }
    });
  }
};

} // namespace
} // namespace mlir::tt
