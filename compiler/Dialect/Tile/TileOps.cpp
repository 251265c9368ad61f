// What makes each op valid, and what passes ask of the ops.
#include "compiler/Dialect/Tile/TileOps.h"
#include "compiler/Dialect/TT/Programs.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tt::tile {

using ErrorFn = function_ref<InFlightDiagnostic()>;

static LogicalResult expect(Operation *op, bool holds, const Twine &otherwise) {
  return holds ? success() : op->emitOpError(otherwise);
}

LogicalResult DstType::verify(ErrorFn error, LaneType, int64_t count) {
  return count >= 1 && count <= 8 ? success()
                                  : error() << "DST holds 1 to 8 tiles";
}

LogicalResult PagesType::verify(ErrorFn error, LaneType, int64_t count,
                                ttkernel::CBType) {
  return count >= 1 && count <= INT16_MAX
             ? success()
             : error() << "L1 cannot hold " << count << " tiles";
}

//===----------------------------------------------------------------------===//
// Indices and loops
//===----------------------------------------------------------------------===//

/// Null unless `iv` is a loop's variable.
static Loop getLoop(Value iv) {
  auto argument = dyn_cast<BlockArgument>(iv);
  auto loop =
      argument ? dyn_cast<Loop>(argument.getOwner()->getParentOp()) : nullptr;
  return loop && argument.getArgNumber() < loop.getCounts().size() ? loop
                                                                   : nullptr;
}

IndexDomain getDomain(Indexed op) {
  return {llvm::map_to_vector(OperandRange(op.getIvsMutable()), [](Value iv) {
    return getLoop(iv).getCounts()[cast<BlockArgument>(iv).getArgNumber()];
  })};
}

LogicalResult verifyIndex(Operation *op) {
  auto indexed = cast<Indexed>(op);
  OperandRange ivs = indexed.getIvsMutable();
  AffineMap map = indexed.getMap();
  if (map.getNumSymbols() != 0 || map.getNumDims() != ivs.size() ||
      !llvm::all_of(ivs, [](Value iv) { return getLoop(iv) != nullptr; }) ||
      !llvm::all_of(map.getResults(), [](AffineExpr expr) {
        return expr.isPureAffine() && hasPositiveDivisors(expr);
      })) {
    return op->emitOpError("needs an index that is affine in the variables of "
                           "the loops around it");
  }
  IndexDomain domain = getDomain(indexed);
  return expect(op,
                llvm::all_of(map.getResults(),
                             [&](AffineExpr expr) {
                               return domain.getRange(expr).min >= 0;
                             }),
                "has an index that may be negative");
}

LogicalResult verifyLoop(Operation *op) {
  auto loop = cast<Loop>(op);
  return expect(
      op,
      op->getRegion(0).getNumArguments() >= loop.getCounts().size() &&
          llvm::all_of(loop.getIvs(),
                       [](Value iv) { return iv.getType().isIndex(); }) &&
          llvm::all_of(
              loop.getCounts(),
              [](int64_t count) { return count >= 1 && count <= INT32_MAX; }),
      "needs a variable for each count, and counts from 1 to 2^31 - 1");
}

static LogicalResult checkIndexSize(Indexed op, size_t size) {
  return expect(op, op.getMap().getNumResults() == size,
                "needs an index of " + Twine(size) + " number(s)");
}

/// Checks that `pages` has `span` tiles from one result of the op's index on.
static LogicalResult checkWithin(Indexed op, unsigned result, Value pages,
                                 int64_t span) {
  int64_t last =
      getDomain(op).getRange(op.getMap().getResult(result)).max + span - 1;
  int64_t count = getPagesType(pages).getCount();
  return expect(op, last < count,
                "may read tile " + Twine(last) + " of " + Twine(count));
}

//===----------------------------------------------------------------------===//
// Structure
//===----------------------------------------------------------------------===//

ParallelOp ProgramOp::getParallel() {
  return *getBody()->getOps<ParallelOp>().begin();
}

ttkernel::MathFidelity ProgramOp::getMathFidelity() {
  // With a 32-bit DST, the fourth phase of a product leaves sums that trip an
  // erratum of Wormhole's, which makes about one result in a million far off.
  // That phase adds less than the matrix unit's rounding loses.
  bool multiplies = contains<ProductOp>(*this);
  return ttkernel::symbolizeMathFidelity(getFidelity().value_or(""))
      .value_or(multiplies && !getNarrowDst() ? ttkernel::MathFidelity::HiFi3
                                              : ttkernel::MathFidelity::HiFi4);
}

int64_t ProgramOp::getL1Bytes(const Target &target) {
  return static_cast<int64_t>(getL1End().value_or(target.chip.getL1Size())) -
         target.chip.getL1UnreservedBase();
}

SmallVector<int64_t> ProgramOp::getResultGrid() {
  if (hasTiledLayout(getType())) {
    return getTileGrid(atLeast2D(getType().getShape()));
  }
  DeviceLayout layout(getType());
  return getTileGrid(join(layout.grid, layout.shard));
}

LogicalResult ProgramOp::verifyRegions() {
  if (!llvm::equal(getBody()->getArgumentTypes(), getInputs(),
                   [](Type plain, Value input) {
                     return plain == getTensorType(input).dropEncoding();
                   })) {
    return emitOpError("needs one block argument for each input, of its type "
                       "without the layout");
  }
  if (getFidelity() && !ttkernel::symbolizeMathFidelity(*getFidelity())) {
    return emitOpError("has the unknown fidelity '") << *getFidelity() << "'";
  }
  WalkResult foreign = getBody()->walk([&](Operation *op) -> WalkResult {
    bool isView =
        isa<core::ConstantOp, core::RemapOp>(op) && op->getParentOp() == *this;
    bool fits = llvm::all_of(op->getResultTypes(), [&](Type type) {
      auto dst = dyn_cast<DstType>(type);
      return !dst || (dst.getCount() <= getSlotCount() &&
                      (isFloat(dst.getLane()) || !getNarrowDst()));
    });
    return failure(
        failed(expect(op,
                      isView || (op->getDialect() == (*this)->getDialect() &&
                                 !isa<ProgramOp>(op)),
                      "cannot be here in a tile program")) ||
        failed(expect(op, fits,
                      "gives a value that this program's DST cannot hold")));
  });
  return failure(
      foreign.wasInterrupted() ||
      failed(expect(*this,
                    llvm::hasSingleElement(getBody()->getOps<ParallelOp>()),
                    "needs one tile.parallel")) ||
      failed(expect(*this,
                    contains<StoreOp>(*this) || contains<ScatterOp>(*this),
                    "needs a tile.store, to give its result")) ||
      failed(expect(*this, getFastMath() || !getNarrowDst(),
                    "needs fast_math for a narrow DST")) ||
      failed(expect(*this, !getOutput() || getOutput().getType() == getType(),
                    "must have an output of its result's type")));
}

LogicalResult ParallelOp::verifyRegions() {
  if (!getCores()) {
    return expect(*this, getBody()->getNumArguments() == getCounts().size(),
                  "can carry nothing");
  }
  ArrayRef<int64_t> cores = *getCores();
  ArrayRef<int64_t> team = getCounts().drop_front(!getCounts().empty());
  if (cores.size() == 2 &&
      getSwappedColumns() > static_cast<uint64_t>(cores[1])) {
    return emitOpError("swaps the NoCs of more columns than it has");
  }
  return expect(*this,
                cores.size() == 2 && *llvm::min_element(cores) >= 1 &&
                    (getCounts().size() == 1 ||
                     (team.size() == 2 && cores[0] % team[0] == 0 &&
                      cores[1] % team[1] == 0)),
                "needs rows and columns of cores that hold whole teams");
}

LogicalResult ForOp::verifyRegions() {
  return expect(*this,
                getInits().getTypes() == getResultTypes() &&
                    ValueRange(getCarried()).getTypes() == getResultTypes() &&
                    getBody()->getTerminator()->getOperandTypes() ==
                        getResultTypes(),
                "must start with, carry, yield and give the same types");
}

LogicalResult LimitOp::verify() {
  auto loop = cast<ForOp>((*this)->getParentOp());
  return failure(
      failed(checkIndexSize(*this, 1)) ||
      failed(expect(
          *this,
          loop.getCounts().size() == 1 &&
              !llvm::is_contained(getIvs(), loop.getIvs()[0]) &&
              getDomain(*this).getRange(getMap().getResult(0)).min >= 1,
          "needs a loop of one variable, and at least one step that is known "
          "before that starts")));
}

LogicalResult CollectOp::verifyRegions() {
  Operation *piece =
      getBody()->getTerminator()->getNumOperands() == 1 ? getPiece() : nullptr;
  if (!isa_and_present<LoadOp, PackOp>(piece) ||
      piece->getBlock() != getBody() || !piece->hasOneUse() ||
      (isa<LoadOp>(piece) &&
       (getOnto() ||
        !llvm::hasSingleElement(getBody()->without_terminator())))) {
    return emitOpError(
        "must yield a pack of its body, or a load that is all of its body");
  }
  PagesType each = getPagesType(piece->getResult(0));
  int64_t given = countElements(getCounts()) * each.getCount();
  return expect(*this,
                each.getLane() == getType().getLane() &&
                    (!getOnto() || getOnto().getType() == getType()) &&
                    (isa<LoadOp>(piece) ? given <= getType().getCount()
                                        : given == getType().getCount()),
                "needs a type that holds the " + Twine(given) +
                    " tiles of its steps");
}

LogicalResult SyncOp::verify() {
  return expect(*this,
                (getStep() <= Sync::Pop) ==
                    (getPages() && getPages()->getBuffer()),
                "needs `of` and pages in a circular buffer to reserve, push, "
                "wait or pop, and takes none for another step");
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

Access LoadOp::getAccess() {
  ArrayRef<int64_t> shape = getShape(getSource());
  auto remap = getSource().getDefiningOp<core::RemapOp>();
  return remap ? Access::ofRemap(remap)
               : Access::of(getSource(), shape,
                            getDims(getContext(), shape.size()));
}

SmallVector<int64_t> LoadOp::getTileGrid() {
  return getGrid() ? Shape(*getGrid()) : tt::getTileGrid(getShape(getSource()));
}

SmallVector<int64_t> StoreOp::getTileGrid() {
  return getGrid() ? Shape(*getGrid())
                   : (*this)->getParentOfType<ProgramOp>().getResultGrid();
}

SmallVector<int64_t> getStoredGrid(Operation *op) {
  auto scatter = dyn_cast<ScatterOp>(op);
  return scatter ? getTileGrid(getShape(scatter.getView()))
                 : cast<StoreOp>(op).getTileGrid();
}

static LogicalResult checkTransfer(Indexed op, Thread thread,
                                   ArrayRef<int64_t> grid,
                                   ArrayRef<int64_t> own, LaneType lane,
                                   Type element) {
  return failure(
      failed(expect(op, thread != Thread::Compute,
                    "runs on the reader or the writer")) ||
      failed(expect(op,
                    grid.size() >= 2 && *llvm::min_element(grid) >= 1 &&
                        countElements(grid) == countElements(own),
                    "needs a grid of the tensor's " +
                        Twine(countElements(own)) + " tiles")) ||
      failed(expect(op, getLaneType(element).value_or(LaneType::U32) == lane,
                    "needs pages of its tensor's element type, which must be "
                    "f32, bf16, i32, ui32 or i1")) ||
      failed(checkIndexSize(op, grid.size())));
}

LogicalResult LoadOp::verify() {
  auto isInput = [](Value value) {
    return isa<BlockArgument>(value) || getSplat(value);
  };
  auto remap = getSource().getDefiningOp<core::RemapOp>();
  if (getRank(getSource()) < 2) {
    return emitOpError("needs a matrix; reshape a vector to 1xN first");
  }
  if (!(*this)->getParentOfType<ProgramOp>() || getType().getCount() != 1 ||
      !(remap ? llvm::all_of(remap->getOperands(), isInput)
              : isInput(getSource()))) {
    return emitOpError("loads one tile of a matrix that is a program's input, "
                       "or one remap of inputs");
  }
  return checkTransfer(*this, getThread(), getTileGrid(),
                       tt::getTileGrid(getShape(getSource())),
                       getType().getLane(), getElementType(getSource()));
}

LogicalResult StoreOp::verify() {
  auto program = (*this)->getParentOfType<ProgramOp>();
  PagesType type = getPages().getType();
  if (!program || type.getCount() % getColumns() != 0) {
    return emitOpError("stores whole rows of tiles to a program's result");
  }
  return checkTransfer(*this, getThread(), getTileGrid(),
                       program.getResultGrid(), type.getLane(),
                       getElementType(program));
}

LogicalResult ResultOp::verify() {
  auto program = cast<ProgramOp>((*this)->getParentOp());
  return expect(*this,
                getType() == program.getType().dropEncoding() &&
                    hasTiledLayout(program.getType()),
                "needs the type of the program's result, in the usual layout");
}

LogicalResult ScatterOp::verify() {
  auto program = (*this)->getParentOfType<ProgramOp>();
  auto remap = getView().getDefiningOp<core::RemapOp>();
  Value first = remap ? remap->getOperand(0) : Value();
  if (!program || !remap || getRank(remap) < 2 ||
      getPages().getType().getCount() != 1 ||
      !(isa<BlockArgument>(first) || first.getDefiningOp<ResultOp>()) ||
      first.getType() != program.getType().dropEncoding() ||
      !llvm::all_of(remap.getSources().drop_front(), getSplat) ||
      !llvm::all_of(remap.getIndices(), llvm::IsaPred<BlockArgument>)) {
    return emitOpError("writes one tile to a matrix that is a remap of the "
                       "program's result, or of an input of that type");
  }
  Shape grid = getStoredGrid(*this);
  return checkTransfer(*this, Thread::Writer, grid, grid,
                       getPages().getType().getLane(), getElementType(remap));
}

LogicalResult GatherOp::verify() {
  auto parallel = (*this)->getParentOfType<ParallelOp>();
  if (!parallel || !parallel.getCores() || parallel.getIvs().size() != 3 ||
      !getPages().getDefiningOp() || !getPages().hasOneUse() ||
      getThread(getPages().getDefiningOp()) != Thread::Compute) {
    return emitOpError("must be the one use of what was packed, within a team");
  }
  PagesType own = getPages().getType();
  int64_t cores = parallel.getCounts()[getAlong() == Line::Rows ? 2 : 1];
  return expect(*this,
                getType().getLane() == own.getLane() &&
                    getType().getCount() == cores * own.getCount(),
                "gives the tiles of " + Twine(cores) + " cores");
}

LogicalResult MulticastOp::verify() {
  auto block = getPages().getDefiningOp<CollectOp>();
  auto parallel = (*this)->getParentOfType<ParallelOp>();
  if (!block || !block->hasOneUse() || !isa<LoadOp>(block.getPiece()) ||
      !parallel || !parallel.getCores() || parallel.getIvs().size() != 3) {
    return emitOpError(
        "must be the one use of a collect of loads, within a team");
  }
  return expect(
      *this,
      !llvm::is_contained(block.getPiece()->getOperands(),
                          parallel.getIvs()[getAlong() == Line::Rows ? 2 : 1]),
      "shares a block that differs between the cores");
}

LoadOp IfChangedOp::getLoad() { return *getBody()->getOps<LoadOp>().begin(); }

LogicalResult IfChangedOp::verifyRegions() {
  bool hasLoad = llvm::hasSingleElement(getBody()->getOps<LoadOp>());
  return expect(
      *this,
      hasLoad && getLoad().getSource() == getSource() && !getLoad().getGrid() &&
          getLoad().getMap() == getMap() &&
          llvm::equal(getLoad().getIvs(), getIvs()) &&
          llvm::all_of(getBody()->without_terminator(),
                       [&](Operation &op) {
                         return tile::getThread(&op) == getLoad().getThread();
                       }),
      "needs the load of its tile in its body, and one thread for all of that");
}

/// DST holds both float types alike.
static LogicalResult checkLanes(Operation *op, LaneType a, LaneType b) {
  return expect(op, a == b || (isFloat(a) && isFloat(b)),
                "cannot convert " + stringifyEnum(a) + " to " +
                    stringifyEnum(b));
}

LogicalResult PackOp::verify() {
  DstType from = getInput().getType();
  return failure(
      failed(checkLanes(*this, from.getLane(), getType().getLane())) ||
      failed(expect(*this, from.getCount() == getType().getCount(),
                    "gives as many tiles as it takes")));
}

//===----------------------------------------------------------------------===//
// Math
//===----------------------------------------------------------------------===//

LogicalResult UnpackOp::verify() {
  LaneType from = getPages().getType().getLane();
  return failure(
      failed(checkIndexSize(*this, 1)) ||
      failed(checkWithin(*this, 0, getPages(), getType().getCount())) ||
      failed(expect(
          *this,
          from == getType().getLane() ||
              (from == LaneType::BF16 && getType().getLane() == LaneType::F32),
          "can convert only bf16 to f32")) ||
      failed(expect(*this, !getTransposed() || from == LaneType::BF16,
                    "can transpose only bf16")));
}

static LogicalResult checkScalar(Operation *op, TypedAttr value) {
  LaneType lane = getDstType(op->getResult(0)).getLane();
  return expect(op,
                isa<FloatAttr, IntegerAttr>(value) &&
                    value.getType() == getScalarType(op->getContext(), lane),
                "needs a number of the type " + stringifyEnum(lane));
}

LogicalResult FillOp::verify() { return checkScalar(*this, getValue()); }

static bool canBePlain(ApplyOp op) {
  LaneType from = getDstType(op.getInputs()[0]).getLane();
  switch (op.getFn()) {
  case Fn::Add:
  case Fn::Subtract:
  case Fn::Multiply:
  case Fn::Relu:
    return isFloat(from);
  case Fn::Maximum:
    return from == LaneType::F32;
  default:
    return false;
  }
}

LogicalResult ApplyOp::verify() {
  auto getScalar = [&](Value value) {
    return getScalarType(getContext(), getDstType(value).getLane());
  };
  if (failed(core::verifyPrimitive(*this, getFn(),
                                   llvm::map_to_vector(getInputs(), getScalar),
                                   getScalar(*this)))) {
    return failure();
  }
  const std::optional<core::SfpuFunction> &function =
      getPrimitive(getFn()).sfpu;
  return failure(
      failed(
          expect(*this,
                 function && function->getCycles(
                                 getDstType(getInputs().back()).getLane()) != 0,
                 "has no function in the SFPU library")) ||
      failed(expect(*this,
                    llvm::all_of(getInputs(),
                                 [&](Value x) {
                                   return getDstType(x).getCount() ==
                                          getType().getCount();
                                 }),
                    "needs as many tiles of each operand as it gives")) ||
      failed(
          expect(*this, !getPlain() || canBePlain(*this),
                 "can be plain only as a sum, difference, product or relu of "
                 "floats, or a maximum of f32")));
}

static LogicalResult checkF32(Operation *op) {
  return expect(op, getDstType(op->getResult(0)).getLane() == LaneType::F32,
                "takes f32");
}

LogicalResult BandOp::verify() {
  auto fits = [](uint64_t bound) {
    return llvm::isInt<30>(static_cast<int64_t>(bound));
  };
  return failure(failed(checkIndexSize(*this, 2)) || failed(checkF32(*this)) ||
                 failed(expect(*this, fits(getLeast()) && fits(getMost()),
                               "needs bounds of at most 30 bits")));
}

LogicalResult ExpBelowOp::verify() {
  return failure(
      failed(checkF32(*this)) ||
      failed(expect(*this,
                    getScale().convertToFloat() > 0 &&
                        getTop().getType() ==
                            DstType::get(getContext(), LaneType::F32, 1),
                    "needs a positive scale, and one tile of f32 as its top")));
}

LogicalResult MaskOp::verify() {
  return failure(failed(checkIndexSize(*this, 2)) ||
                 failed(checkScalar(*this, getValue())) ||
                 failed(expect(*this, getSize().size() == 2,
                               "needs the size of a matrix")));
}

LogicalResult ProductOp::verify() {
  auto columns = static_cast<int64_t>(getColumns());
  int64_t rows = getType().getCount() / columns;
  return failure(
      failed(expect(*this,
                    rows * columns == getType().getCount() &&
                        getType().getLane() == LaneType::F32 &&
                        isFloat(getLhs().getType().getLane()) &&
                        isFloat(getRhs().getType().getLane()),
                    "adds products of floats to whole rows of f32 tiles")) ||
      failed(checkIndexSize(*this, 2)) ||
      failed(checkWithin(*this, 0, getLhs(),
                         (rows - 1) * static_cast<int64_t>(getStride()) + 1)) ||
      failed(checkWithin(*this, 1, getRhs(), columns)));
}

LogicalResult ExactProductOp::verify() {
  return failure(
      failed(checkIndexSize(*this, 1)) ||
      failed(
          expect(*this,
                 getSize().size() == 2 &&
                     getType() == DstType::get(getContext(), LaneType::F32, 1),
                 "takes single tiles of f32, and the size of a matrix")));
}

//===----------------------------------------------------------------------===//
// Queries
//===----------------------------------------------------------------------===//

std::optional<int64_t> getSlot(Value value) {
  Operation *op = value.getDefiningOp();
  auto slot = (op ? op : value.getParentBlock()->getParentOp())
                  ->getAttrOfType<IntegerAttr>("slot");
  return slot ? std::optional(slot.getInt()) : std::nullopt;
}

bool hasSlots(ProgramOp program) {
  return !program
              .walk([&](Operation *op) {
                return WalkResult(
                    success(llvm::all_of(op->getResults(), [&](Value result) {
                      return !isDst(result) ||
                             (getSlot(result) >= 0 &&
                              *getSlot(result) +
                                      getDstType(result).getCount() <=
                                  program.getSlotCount());
                    })));
              })
              .wasInterrupted();
}

bool hasBuffers(ProgramOp program) {
  return !program
              .walk([](Operation *op) {
                return WalkResult(
                    success(llvm::all_of(op->getResultTypes(), [](Type type) {
                      return !isa<PagesType>(type) ||
                             cast<PagesType>(type).getBuffer();
                    })));
              })
              .wasInterrupted();
}

std::optional<Thread> getThread(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Thread>>(op)
      .Case<LoadOp, StoreOp, SyncOp>(
          [](auto known) { return known.getThread(); })
      .Case<ScatterOp, GatherOp>([](auto) { return Thread::Writer; })
      .Case([](CollectOp block) { return getThread(block.getPiece()); })
      .Case([](MulticastOp shared) {
        return getThread(shared.getPages().getDefiningOp());
      })
      .Case([](IfChangedOp test) { return test.getLoad().getThread(); })
      .Default([](Operation *other) {
        return isa<PackOp>(other) || llvm::any_of(other->getResults(), isDst)
                   ? std::optional(Thread::Compute)
                   : std::nullopt;
      });
}

LogicalResult forEachTileProgram(
    ModuleOp module,
    function_ref<LogicalResult(ProgramOp, const Target &)> action) {
  FailureOr<Target> target = Target::get(module);
  SmallVector<ProgramOp> programs;
  module.walk<WalkOrder::PreOrder>([&](ProgramOp program) {
    programs.push_back(program);
    return WalkResult::skip();
  });
  return success(succeeded(target) &&
                 llvm::all_of(programs, [&](ProgramOp program) {
                   return succeeded(action(program, *target));
                 }));
}

} // namespace mlir::tt::tile
