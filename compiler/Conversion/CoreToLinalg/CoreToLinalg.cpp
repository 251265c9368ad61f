#include "compiler/Conversion/CoreToLinalg/Lowering.h"
#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TT/Programs.h"
#include "compiler/Passes.h"
#include "compiler/Transforms/Decompose/Decompose.h"
#include "compiler/Transforms/Outlining.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/RegionUtils.h"

namespace mlir::tt::core {

/// LLVM's time grows faster than the length of a loop's body.
constexpr size_t kOpsPerLoop = 128;

Lowering::Access Lowering::access(Value value, AffineMap map) const {
  for (auto remap = value.getDefiningOp<RemapOp>();
       remap && isProjection(remap); remap = value.getDefiningOp<RemapOp>()) {
    map = remap.getMap(0).compose(map);
    value = remap.getSources()[0];
  }
  return {get(value), map};
}

/// The loops must take their lengths from the operands, which a broadcast input
/// cannot give.
static bool namesEveryLoop(ArrayRef<Lowering::Access> operands) {
  return llvm::all_of(
      llvm::seq(operands[0].map.getNumDims()), [&](unsigned loop) {
        return llvm::any_of(operands, [&](const Lowering::Access &operand) {
          return operand.map.isFunctionOfDim(loop);
        });
      });
}

Value Lowering::generic(ArrayRef<Access> inputs, Access output, Body body) {
  SmallVector<Value> tensors;
  SmallVector<AffineMap> maps;
  for (const Access &input : inputs) {
    tensors.push_back(input.tensor);
    maps.push_back(input.map);
  }
  maps.push_back(output.map);
  SmallVector<utils::IteratorType> iterators;
  for (unsigned loop : llvm::seq(output.map.getNumDims())) {
    iterators.push_back(output.map.isFunctionOfDim(loop)
                            ? utils::IteratorType::parallel
                            : utils::IteratorType::reduction);
  }
  return linalg::GenericOp::create(
             builder, output.tensor.getType(), tensors, output.tensor, maps,
             iterators,
             [&](OpBuilder &nested, Location location, ValueRange elements) {
               ImplicitLocOpBuilder b(location, nested);
               linalg::YieldOp::create(b, body(b, elements));
             })
      .getResult(0);
}

Value Lowering::tabulate(Type type, ArrayRef<Access> inputs, Body body) {
  Value empty = tensor::EmptyOp::create(builder, lowerType(type), ValueRange());
  return generic(inputs,
                 {empty, builder.getMultiDimIdentityMap(getRank(empty))}, body);
}

Value Lowering::getLoopIndex(ImplicitLocOpBuilder &b, unsigned loop) {
  return linalg::IndexOp::create(b, loop);
}

/// A reduction that accumulates in the type of `start`, and then rounds to that
/// of `result`. `kept` takes the loops to an index of the result.
static Value accumulate(Lowering &lowering, Value result, TypedAttr start,
                        ArrayRef<std::pair<Value, AffineMap>> operands,
                        AffineMap kept, Lowering::Body body) {
  ImplicitLocOpBuilder &b = lowering.builder;
  Value scalar = buildScalar(b, start);
  Value empty = tensor::EmptyOp::create(b, getShape(result), scalar.getType());
  Lowering::Access output{linalg::FillOp::create(b, scalar, empty).getResult(0),
                          kept};

  SmallVector<Lowering::Access> all;
  for (auto [operand, map] : operands) {
    all.push_back(lowering.access(operand, map));
  }
  all.push_back(output);
  if (!namesEveryLoop(all)) {
    all.front() = {lowering.get(operands.front().first),
                   operands.front().second};
  }
  Value total = lowering.generic(ArrayRef(all).drop_back(), output, body);

  Type type = getElementTypeOrSelf(result);
  if (type == start.getType()) {
    return total;
  }
  return lowering.tabulate(
      result.getType(),
      Lowering::Access{total, b.getMultiDimIdentityMap(getRank(result))},
      [&](ImplicitLocOpBuilder &b, ValueRange elements) {
        return buildCast(b, elements[0], start.getType(), type);
      });
}

static Value lowerReduction(Lowering &lowering, ReduceOp op) {
  Builder &builder = lowering.builder;
  Value input = op.getInput();
  Type type = getElementType(input);
  Fn combiner = op.getFn();
  // In f64 the order of the terms does not show, so they may be vectorised.
  TypedAttr start = getIdentity(combiner, type.isFloat() && !keepsValues(op)
                                              ? builder.getF64Type()
                                              : widen(type));
  AffineMap identity = builder.getMultiDimIdentityMap(getRank(input));
  MutableAffineMap kept(identity);
  for (int64_t axis : op.getAxes()) {
    kept.setResult(axis, builder.getAffineConstantExpr(0));
  }
  return accumulate(
      lowering, op->getResult(0), start, {{input, identity}},
      kept.getAffineMap(), [&](ImplicitLocOpBuilder &b, ValueRange elements) {
        Value next = buildCast(b, elements[0], type, start.getType());
        next = buildCombined(b, combiner, elements[1], next, start.getType());
        if (auto sum = next.getDefiningOp<arith::AddFOp>()) {
          sum.setFastmath(arith::FastMathFlags::reassoc);
        }
        return next;
      });
}

/// The loops are the batch, then rows, columns and depth.
static Value lowerMatmul(Lowering &lowering, ContractOp op) {
  Builder &builder = lowering.builder;
  unsigned m = op.getType().getRank() - 2;
  unsigned n = m + 1;
  unsigned k = m + 2;
  auto getMap = [&](unsigned row, unsigned column) {
    SmallVector<unsigned> loops = llvm::to_vector(llvm::seq(m));
    loops.append({row, column});
    return AffineMap::getMultiDimMapWithTargets(k + 1, loops, op.getContext());
  };
  Type type = getElementTypeOrSelf(op.getLhs());
  Type wide = widen(type);
  return accumulate(
      lowering, op, castScalar(builder.getI64IntegerAttr(0), wide),
      {{op.getLhs(), getMap(m, k)}, {op.getRhs(), getMap(k, n)}}, getMap(m, n),
      [&](ImplicitLocOpBuilder &b, ValueRange elements) {
        Value lhs = buildCast(b, elements[0], type, wide);
        Value product = buildCombined(
            b, Fn::Multiply, lhs, buildCast(b, elements[1], type, wide), wide);
        return buildCombined(b, Fn::Add, elements[2], product, wide);
      });
}

/// One loop nest for elementwise ops that feed each other.
static void lowerElementwise(Lowering &lowering, const Group &group) {
  ImplicitLocOpBuilder &b = lowering.builder;
  GroupBoundary boundary(group);
  AffineMap identity = b.getMultiDimIdentityMap(getRank(boundary.outputs[0]));
  IRMapping elements;
  SmallVector<Value> read, tensors, destinations;
  SmallVector<AffineMap> maps;
  for (Value input : boundary.inputs) {
    Lowering::Access access = lowering.access(input, identity);
    if (SplatElementsAttr splat;
        matchPattern(access.tensor, m_Constant(&splat))) {
      elements.map(input, buildScalar(b, splat.getSplatValue<TypedAttr>()));
    } else {
      read.push_back(input);
      tensors.push_back(access.tensor);
      maps.push_back(access.map);
    }
  }
  for (Value output : boundary.outputs) {
    destinations.push_back(
        tensor::EmptyOp::create(b, lowerType(output.getType()), ValueRange()));
    maps.push_back(identity);
  }
  auto nest = linalg::GenericOp::create(
      b, ValueRange(destinations).getTypes(), tensors, destinations, maps,
      SmallVector<utils::IteratorType>(identity.getNumDims(),
                                       utils::IteratorType::parallel),
      [&](OpBuilder &nested, Location location, ValueRange arguments) {
        auto getElements = [&](ValueRange values) {
          return llvm::map_to_vector(
              values, [&](Value value) { return elements.lookup(value); });
        };
        elements.map(read, arguments);
        for (Operation *op : group) {
          ImplicitLocOpBuilder inner(op->getLoc(), nested);
          elements.map(op->getResult(0),
                       buildElement(inner, cast<ElementwiseOp>(op),
                                    getElements(op->getOperands())));
        }
        linalg::YieldOp::create(nested, location,
                                getElements(boundary.outputs));
      });
  lowering.values.map(boundary.outputs, nest.getResults());
}

static SmallVector<Value> lower(Lowering &lowering, Operation *op) {
  if (auto reduction = dyn_cast<ReduceOp>(op)) {
    return {lowerReduction(lowering, reduction)};
  }
  if (auto matmul = dyn_cast<ContractOp>(op)) {
    return {lowerMatmul(lowering, matmul)};
  }
  if (auto remap = dyn_cast<RemapOp>(op)) {
    return {lowerRemap(lowering, remap)};
  }
  if (auto constant = dyn_cast<ConstantOp>(op)) {
    auto value = cast<DenseElementsAttr>(constant.getValue());
    return {arith::ConstantOp::create(
        lowering.builder, value.bitcast(lowerType(value.getElementType())))};
  }
  if (isa<ToLayoutOp>(op)) {
    return {lowering.get(op->getOperand(0))};
  }
  return lowerSequential(lowering, op);
}

/// Builds the function's body again, beside the old one.
static LogicalResult lower(func::FuncOp function) {
  Block &old = function.front();
  if (failed(decomposeFunction(function))) {
    return failure();
  }
  auto inputs = llvm::map_to_vector(function.getArgumentTypes(), lowerType);
  auto results = llvm::map_to_vector(function.getResultTypes(), lowerType);
  Lowering lowering{
      ImplicitLocOpBuilder(function.getLoc(), function.getContext())};
  Block *body = lowering.builder.createBlock(
      &old, inputs, SmallVector<Location>(inputs.size(), function.getLoc()));
  lowering.values.map(old.getArguments(), body->getArguments());
  DenseMap<Operation *, Group> groupsByLastOp;
  for (const Group &group :
       findGroups(old, llvm::IsaPred<ElementwiseOp>, kOpsPerLoop)) {
    groupsByLastOp[group.back()] = group;
  }
  for (Operation &op : old) {
    lowering.builder.setLoc(op.getLoc());
    if (isa<ElementwiseOp>(op)) {
      if (groupsByLastOp.contains(&op)) {
        lowerElementwise(lowering, groupsByLastOp[&op]);
      }
      continue;
    }
    if (isa<func::ReturnOp>(op)) {
      lowering.builder.clone(op, lowering.values);
      continue;
    }
    SmallVector<Value> lowered = lower(lowering, &op);
    if (lowered.empty()) {
      return op.emitOpError("cannot run on the CPU");
    }
    lowering.values.map(op.getResults(), lowered);
  }
  old.erase();
  function.setType(lowering.builder.getFunctionType(inputs, results));
  // Most permutations and broadcasts have been read past.
  IRRewriter rewriter(function.getContext());
  (void)runRegionDCE(rewriter, function.getBody());
  return success();
}

} // namespace mlir::tt::core

namespace mlir::tt {

#define GEN_PASS_DEF_CONVERTTTIRTOLINALG
#include "compiler/Passes.h.inc"

namespace {
struct ConvertTTIRToLinalg final
    : impl::ConvertTTIRToLinalgBase<ConvertTTIRToLinalg> {
  void runOnOperation() override {
    for (auto function : getCpuCode(getOperation()).getOps<func::FuncOp>()) {
      if (hasGraphOps(function) && failed(core::lower(function))) {
        return signalPassFailure();
      }
    }
  }
};
} // namespace

} // namespace mlir::tt
