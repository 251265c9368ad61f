#include "compiler/Conversion/TileToTTMetal/KernelBuilder.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::tt {

template <typename Op> Int Int::build(Int a, Int b) {
  KernelBuilder &kernel = *(a.kernel ? a.kernel : b.kernel);
  Op op = kernel.call<Op>(a, b);
  // Saying that nothing wraps spares the C++ its casts to unsigned.
  if constexpr (Op::template hasTrait<
                    arith::ArithIntegerOverflowFlagsInterface::Trait>()) {
    op.setOverflowFlags(arith::IntegerOverflowFlags::nsw);
  }
  return {kernel, op};
}

Int operator+(Int a, Int b) {
  if (!a.value && !b.value) {
    return a.constant + b.constant;
  }
  if (!b.value && b.constant < 0) {
    return a - -b.constant;
  }
  return a.getConstant() == 0   ? b
         : b.getConstant() == 0 ? a
                                : Int::build<arith::AddIOp>(a, b);
}

Int operator-(Int a, Int b) {
  if (!a.value && !b.value) {
    return a.constant - b.constant;
  }
  return b.getConstant() == 0 ? a : Int::build<arith::SubIOp>(a, b);
}

Int operator*(Int a, int64_t b) {
  if (!a.value || b == 0) {
    return a.constant * b;
  }
  return b == 1 ? a : Int::build<arith::MulIOp>(a, b);
}

Int operator/(Int a, int64_t b) {
  if (!a.value || b == 1) {
    return a.value ? a : Int(a.constant / b);
  }
  return llvm::isPowerOf2_64(b)
             ? Int::build<arith::ShRSIOp>(a, llvm::Log2_64(b))
             : Int::build<arith::DivSIOp>(a, b);
}

Int operator%(Int a, int64_t b) {
  if (!a.value || b == 1) {
    return a.constant % b;
  }
  return llvm::isPowerOf2_64(b) ? Int::build<arith::AndIOp>(a, b - 1)
                                : Int::build<arith::RemSIOp>(a, b);
}

Int min(Int a, Int b) {
  return a.value || b.value ? Int::build<arith::MinSIOp>(a, b)
                            : Int(std::min(a.constant, b.constant));
}

Int max(Int a, Int b) {
  return a.value || b.value ? Int::build<arith::MaxSIOp>(a, b)
                            : Int(std::max(a.constant, b.constant));
}

Int Int::named(const Twine &name) const {
  if (value) {
    kernel->setName(value, name);
  }
  return *this;
}

KernelBuilder::KernelBuilder(Location loc)
    : builder(loc.getContext()), loc(loc), body(std::make_unique<Block>()) {
  builder.setInsertionPointToEnd(body.get());
}

void KernelBuilder::setName(Value value, const Twine &name) {
  Operation *op = value.getDefiningOp();
  if (op && !op->hasAttr(ttkernel::kNameAttrName)) {
    op->setAttr(ttkernel::kNameAttrName, builder.getStringAttr(name));
  }
}

Value KernelBuilder::once(const Twine &key, function_ref<Value()> build) {
  std::string text = key.str();
  if (Value known = shared.lookup(text)) {
    return known;
  }
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&prologue);
  Value value = build();
  return shared[text] = value;
}

Value KernelBuilder::lower(Int value) {
  return value.value ? value.value : once(Twine(value.constant), [&] {
    return arith::ConstantOp::create(
        builder, loc,
        builder.getI32IntegerAttr(static_cast<int32_t>(value.constant)));
  });
}

Value KernelBuilder::lower(ttkernel::CBType buffer) {
  return once("cb" + Twine(buffer.getIndex()),
              [&] { return body->addArgument(buffer, loc); });
}

Value KernelBuilder::pointer(Int address, unsigned width, const Twine &name) {
  Value result = call<ttkernel::L1PointerOp>(
      ttkernel::L1AddrPtrType::get(getContext(), width), address);
  setName(result, name);
  return result;
}

void KernelBuilder::loop(const Twine &name, Int begin, Int end,
                         function_ref<void(Int)> buildBody) {
  if (!begin.value && !end.value && end.constant <= begin.constant + 1) {
    if (end.constant > begin.constant) {
      buildBody(begin);
    }
    return;
  }
  auto op = call<scf::ForOp>(begin, end, 1);
  op->setAttr(ttkernel::kNameAttrName, builder.getStringAttr(name));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  buildBody({*this, op.getInductionVar()});
}

void KernelBuilder::forEachSpan(const Twine &name, Int count,
                                function_ref<Int(Int)> buildBody) {
  Value start = lower(Int(0));
  auto op = call<scf::ForOp>(0, count, 1, ValueRange(start));
  op->setAttr(ttkernel::kNameAttrName, builder.getStringAttr(name));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.getBody());
  Int first(*this, op.getInductionVar());
  Int next(*this, op.getRegionIterArg(0));
  auto test = scf::IfOp::create(builder, loc, builder.getI32Type(),
                                compare(arith::CmpIPredicate::eq, first, next),
                                /*withElseRegion=*/true);
  scf::YieldOp::create(builder, loc, test.getResults());
  builder.setInsertionPointToStart(test.thenBlock());
  call<scf::YieldOp>(lower(first + buildBody(first)));
  builder.setInsertionPointToStart(test.elseBlock());
  call<scf::YieldOp>(lower(next));
}

Value KernelBuilder::any(const Twine &name, Int count,
                         function_ref<Value(Int)> test) {
  if (count.getConstant() == 1) {
    return test(0);
  }
  Value none = lower(Int(0));
  auto op = call<scf::ForOp>(0, count, 1, ValueRange(none));
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(op.getBody());
    Value holds = test({*this, op.getInductionVar()});
    Value found =
        call<arith::SelectOp>(holds, 1, Value(op.getRegionIterArg(0)));
    call<scf::YieldOp>(found);
  }
  op->setAttr(ttkernel::kNameAttrName, builder.getStringAttr(name));
  return compare(arith::CmpIPredicate::ne, {*this, op.getResult(0)}, 0);
}

void KernelBuilder::callLibrary(const Twine &function,
                                ArrayRef<StringRef> parameters,
                                ArrayRef<Int> args) {
  call<ttkernel::LibraryCallOp>(
      builder.getStringAttr(function), builder.getStrArrayAttr(parameters),
      llvm::map_to_vector(args, [&](Int arg) { return lower(arg); }));
}

Value KernelBuilder::compare(arith::CmpIPredicate predicate, Int a, Int b) {
  return builder.createOrFold<arith::CmpIOp>(loc, predicate, lower(a),
                                             lower(b));
}

Value KernelBuilder::both(Value a, Value b) {
  return a ? builder.createOrFold<arith::AndIOp>(loc, a, b) : b;
}

void KernelBuilder::when(Value condition, function_ref<void()> then,
                         function_ref<void()> otherwise) {
  if (std::optional<int64_t> known =
          condition ? getConstantIntValue(condition) : 1) {
    if (function_ref<void()> taken = *known ? then : otherwise) {
      taken();
    }
    return;
  }
  auto op = scf::IfOp::create(builder, loc, condition, bool(otherwise));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(op.thenBlock());
  then();
  if (otherwise) {
    builder.setInsertionPointToStart(op.elseBlock());
    otherwise();
  }
}

Int KernelBuilder::evaluate(AffineExpr expr, const IndexDomain &domain,
                            ArrayRef<Int> dims, ArrayRef<Int> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    return constant.getValue();
  }
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    return dims[dim.getPosition()];
  }
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr)) {
    return symbols[symbol.getPosition()];
  }
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Int lhs = evaluate(binary.getLHS(), domain, dims, symbols);
  Int rhs = evaluate(binary.getRHS(), domain, dims, symbols);
  if (expr.getKind() == AffineExprKind::Add) {
    return lhs + rhs;
  }
  int64_t k = rhs.constant;
  if (expr.getKind() == AffineExprKind::Mul) {
    return lhs * k;
  }
  // C++ rounds toward zero, so lift a dividend that may be negative. Shifts and
  // masks round down already.
  int64_t lift = 0;
  if (!lhs.value || !llvm::isPowerOf2_64(k)) {
    lift = llvm::divideCeilSigned(
        std::max<int64_t>(0, -domain.getRange(binary.getLHS()).min), k);
  }
  lhs = lhs + lift * k;
  return expr.getKind() == AffineExprKind::Mod ? lhs % k : lhs / k - lift;
}

SmallVector<Int> KernelBuilder::delinearize(Int position,
                                            ArrayRef<int64_t> shape) {
  SmallVector<Int> coordinates;
  int64_t total = ShapedType::getNumElements(shape);
  int64_t stride = total;
  for (int64_t size : shape) {
    bool isOutermost = stride == total;
    stride /= size;
    coordinates.push_back(size == 1     ? Int(0)
                          : isOutermost ? position / stride
                                        : position / stride % size);
  }
  return coordinates;
}

int64_t KernelBuilder::addArgument(Attribute value) {
  arguments.push_back(value);
  return std::ssize(arguments) - 1;
}

Int KernelBuilder::argument(const Twine &name, Attribute value) {
  return {*this, once("argument " + name, [&] {
            return lower(
                callInt<ttkernel::GetArgValOp>(addArgument(value)).named(name));
          })};
}

void KernelBuilder::finish(Region &region) {
  builder.setInsertionPointToEnd(body.get());
  call<ttkernel::ReturnOp>();
  body->getOperations().splice(body->begin(), prologue.getOperations());
  region.push_back(body.release());
}

} // namespace mlir::tt
