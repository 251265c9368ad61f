#include "compiler/Dialect/Tile/TileBuilder.h"
#include "compiler/Passes.h"

#include "mlir/IR/Iterators.h"

namespace mlir::tt {

#define GEN_PASS_DEF_SIMPLIFYMATH
#include "compiler/Passes.h.inc"

namespace {

using namespace tile;

template <typename... Fns> bool isFloatOp(Operation *op, Fns... fns) {
  auto apply = dyn_cast_if_present<ApplyOp>(op);
  return apply && ((apply.getFn() == fns) || ...) &&
         isFloat(apply.getType().getLane()) &&
         isFloat(getDstType(apply.getInputs()[0]).getLane());
}

bool isArithmetic(Operation *op) {
  return isFloatOp(op, Fn::Add, Fn::Subtract, Fn::Multiply);
}

bool isNarrowing(ApplyOp op) {
  return isFloatOp(op, Fn::Typecast) &&
         op.getType().getLane() == LaneType::BF16 &&
         getDstType(op.getInputs()[0]).getLane() == LaneType::F32;
}

/// Neither the matrix unit nor plain arithmetic gives -0.
bool hasNoNegativeZero(Value value) {
  Operation *op = value.getDefiningOp();
  return isa_and_present<FinishOp, ProductOp>(op) ||
         (isArithmetic(op) && cast<ApplyOp>(op).getPlain());
}

/// Rounding to bf16 leaves each NaN positive.
bool hasNoNegativeNan(Value value) {
  Operation *op = value.getDefiningOp();
  return getDstType(value).getLane() == LaneType::BF16 &&
         (isa_and_present<FinishOp>(op) || isArithmetic(op) ||
          (isFloatOp(op, Fn::Typecast) && isNarrowing(cast<ApplyOp>(op))));
}

/// The unpacker widens for nothing.
Value widen(Value tile, TileBuilder &b) {
  auto unpack = tile.getDefiningOp<UnpackOp>();
  if (!unpack) {
    return b.convert(tile, LaneType::F32);
  }
  Value widened = b.clone(*unpack)->getResult(0);
  widened.setType(
      b.getType<DstType>(LaneType::F32, unpack.getType().getCount()));
  return widened;
}

/// A quotient of two bf16 is never near a tie, so a product in f32 rounds to
/// the same. For an f32, that takes a power of two.
bool mayMultiply(LaneType lane, const APFloat &divisor) {
  return divisor.isFiniteNonZero() && std::abs(ilogb(divisor)) < 100 &&
         (lane == LaneType::BF16 || divisor.getExactLog2Abs() != INT_MIN);
}

/// A cheaper way to `op`'s result, given that one operand is `number`.
Value applyNumber(ApplyOp op, Value x, const APFloat &number, TileBuilder &b) {
  auto [lane, count] =
      std::pair(op.getType().getLane(), op.getType().getCount());
  bool isSecond = x == op.getInputs()[0];
  auto multiply = [&](Value left, Value right) -> Value {
    return b.apply(Fn::Multiply, {left, right}, LaneType::F32);
  };
  if (op.getFn() == Fn::Maximum && number.isPosZero()) {
    return b.apply(Fn::Relu, x, lane);
  }
  if (op.getFn() == Fn::Div && isSecond && mayMultiply(lane, number)) {
    auto reciprocal = b.getF32FloatAttr(1 / number.convertToFloat());
    return b.convert(
        multiply(widen(x, b), b.fill(reciprocal, LaneType::F32, count)), lane);
  }
  if (op.getFn() == Fn::Pow && isSecond &&
      (number.isExactlyValue(2) || number.isExactlyValue(3))) {
    Value base = widen(x, b);
    Value square = multiply(base, base);
    return b.convert(number.isExactlyValue(2) ? square : multiply(square, base),
                     lane);
  }
  return nullptr;
}

void shorten(ApplyOp op, TileBuilder &b) {
  b.setInsertionPoint(op);
  b.setLoc(op.getLoc());
  Value shorter;
  if (isFloatOp(op, Fn::Typecast) && op.getType().getLane() == LaneType::F32) {
    shorter = widen(op.getInputs()[0], b);
  }
  for (unsigned side = 0;
       side < 2 && isFloatOp(op, Fn::Maximum, Fn::Div, Fn::Pow); ++side) {
    if (auto fill = op.getInputs()[side].getDefiningOp<FillOp>();
        fill && !shorter) {
      shorter = applyNumber(op, op.getInputs()[1 - side],
                            cast<FloatAttr>(fill.getValue()).getValue(), b);
    }
  }
  if (shorter) {
    op.replaceAllUsesWith(shorter);
    op.erase();
  }
}

LogicalResult simplifyMath(ProgramOp program, const Target &) {
  if (hasSlots(program)) {
    return success();
  }
  TileBuilder b(program);
  program.walk([&](ApplyOp op) { shorten(op, b); });
  // The ops whose users all treat -0 as they do +0.
  DenseSet<Operation *> unsignedZeros;
  program.walk<WalkOrder::PostOrder, ReverseIterator>([&](ApplyOp op) {
    if (llvm::all_of(op->getUsers(), [&](Operation *user) {
          return isFloatOp(user, Fn::Relu, Fn::Exp, Fn::Sigmoid, Fn::Abs) ||
                 (isArithmetic(user) && cast<ApplyOp>(user).getPlain()) ||
                 (isFloatOp(user, Fn::Typecast) &&
                  unsignedZeros.contains(user));
        })) {
      unsignedZeros.insert(op);
      op.setPlain(op.getPlain() || isArithmetic(op));
    }
  });
  program.walk([&](ApplyOp op) {
    op.setPlain(
        op.getPlain() || (program.getFastMath() && isArithmetic(op)) ||
        (isFloatOp(op, Fn::Add) &&
         llvm::any_of(op.getInputs(), hasNoNegativeZero)) ||
        (isFloatOp(op, Fn::Relu) && hasNoNegativeNan(op.getInputs()[0])));
  });
  return success();
}

struct SimplifyMath final : impl::SimplifyMathBase<SimplifyMath> {
  void runOnOperation() override {
    if (failed(forEachTileProgram(getOperation(), simplifyMath))) {
      signalPassFailure();
    }
  }
};

} // namespace
} // namespace mlir::tt
