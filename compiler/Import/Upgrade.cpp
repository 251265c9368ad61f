// Ops here are not yet verified, so nothing about them may be assumed.

#include "compiler/Dialect/Core/CoreOps.h"
#include "compiler/Dialect/TTIR/CompositeOps.h"
#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Dialect/TTIR/Windows.h"
#include "compiler/Import/Steps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::tt::import {

using namespace ttir;

constexpr StringLiteral kSegmentSizes = "operandSegmentSizes";

constexpr std::pair<StringLiteral, StringLiteral> kRenamedOps[] = {
    {"ttir.batch_norm", BatchNormInferenceOp::getOperationName()},
    {"ttir.clamp", ClampScalarOp::getOperationName()},
    {"ttir.fill", ConstantOp::getOperationName()},
    {"ttir.power", PowOp::getOperationName()},
    {kRemapName, core::RemapOp::getOperationName()},
    {"ttir.select", IndexSelectOp::getOperationName()},
    {"ttir.slice", SliceStaticOp::getOperationName()}};

constexpr std::pair<StringLiteral, StringLiteral> kCombiners[] = {
    {AddOp::getOperationName(), "sum"},
    {MultiplyOp::getOperationName(), "prod"},
    {MaximumOp::getOperationName(), "max"},
    {MinimumOp::getOperationName(), "min"}};

bool isEmpty(Operation *op) {
  return isa_and_present<tensor::EmptyOp, ttir::EmptyOp>(op);
}

Attribute readResource(Attribute value) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(value);
  if (!resource || !isElementType(resource.getElementType())) {
    return value;
  }
  ArrayRef<char> bytes = resource.getData();
  ShapedType type = resource.getType();
  unsigned bits = type.getElementTypeBitWidth();
  if (std::ssize(bytes) != resource.size() * llvm::divideCeil(bits, 8)) {
    return value;
  }
  return bits == 1 ? DenseElementsAttr::get(
                         type, SmallVector<bool>(bytes.begin(), bytes.end()))
                   : DenseElementsAttr::getFromRawBuffer(type, bytes);
}

static ArrayRef<int64_t> shapeOf(Type type) {
  return cast<RankedTensorType>(type).getShape();
}

namespace {

/// Takes an op apart, changes the parts, and builds its replacement.
class Upgrade {
public:
  explicit Upgrade(Operation *op)
      : op(op), builder(op), name(op->getName()), operands(op->getOperands()),
        types(op->getResultTypes()), attributes(op->getAttrDictionary()) {
    if (auto entries = dyn_cast_if_present<DictionaryAttr>(
            op->getPropertiesAsAttribute())) {
      for (NamedAttribute entry : entries) {
        attributes.set(entry.getName(), entry.getValue());
      }
    }
  }

  LogicalResult run() {
    if (failed(rename())) {
      return failure();
    }
    if (!llvm::all_of(
            llvm::concat<Type>(types, llvm::to_vector(op->getOperandTypes())),
            llvm::IsaPred<RankedTensorType>)) {
      return error() << "takes and gives only tensors";
    }
    if (name.hasTrait<CacheUpdate>() && types.empty() && !operands.empty()) {
      types.push_back(operands.front().getType());
    }
    if (is<core::RemapOp>() && !attributes.get(kOriginAttr)) {
      attributes.set(kOriginAttr, op->getName().getIdentifier());
    }
    if (Attribute value = attributes.get("value")) {
      attributes.set("value", readResource(value));
    }
    bool hadDestinations = dropDestinations();
    Attribute image =
        name.hasTrait<Pool2dLike>() || is<Conv2dOp, ConvTranspose2dOp>()
            ? attributes.erase("flattened_compat_info")
            : nullptr;
    if (failed(upgradeSegments()) || failed(upgradeRegion()) ||
        failed(upgradeWindowAttributes()) || failed(upgradeBroadcast()) ||
        failed(moveWeightDtype()) || failed(checkAttributes())) {
      return failure();
    }
    SmallVector<Value> results = hadDestinations && name.hasTrait<Reduction>()
                                     ? createOldReduction()
                                     : create(types);
    op->replaceAllUsesWith(ArrayRef(results).take_front(op->getNumResults()));
    if (image && failed(unflatten(results, image))) {
      return failure();
    }
    op->erase();
    return success();
  }

private:
  template <typename... Ops> bool is() const {
    return ((name.getTypeID() == TypeID::get<Ops>()) || ...);
  }

  InFlightDiagnostic error() {
    return emitError(op->getLoc()) << "'" << op->getName() << "' op ";
  }

  SmallVector<Value> create(TypeRange results) {
    return builder
        .create(op->getLoc(), name.getIdentifier(), operands, results,
                attributes)
        ->getResults();
  }

  /// Creates an op that the one being upgraded implies.
  template <typename Op>
  Value createHelper(ArrayRef<int64_t> shape, Value input,
                     ArrayRef<NamedAttribute> given) {
    Type type = RankedTensorType::get(shape, getElementTypeOrSelf(input));
    Operation *helper = Op::create(builder, op->getLoc(), type, input, given);
    for (StringRef inherited : kInheritedAttrs) {
      if (Attribute value = attributes.get(inherited)) {
        helper->setAttr(inherited, value);
      }
    }
    helper->setAttr(kOriginAttr, name.getIdentifier());
    return helper->getResult(0);
  }

  NamedAttribute list(StringRef key, ArrayRef<int64_t> values) {
    return {key, builder.getDenseI64ArrayAttr(values)};
  }

  LogicalResult rename() {
    StringRef text = name.getStringRef();
    for (auto [old, current] : kRenamedOps) {
      text = text == old ? current : text;
    }
    if (is<GatherOp>() && attributes.get("slice_sizes")) {
      text = WindowGatherOp::getOperationName();
    }
    if (is<ScatterOp>() && attributes.get("update_window_dims")) {
      text = WindowScatterOp::getOperationName();
    }
    name = OperationName(text, op->getContext());
    if (name.isRegistered()) {
      return success();
    }
    return emitError(op->getLoc(), explainUnknownOp(name));
  }

  /// Whether the last operands can only be destinations, whatever made them.
  bool hasSurplusOperands() {
    size_t inputs = operands.size() - types.size();
    if (is<ConcatOp>()) {
      return shapeOf(operands.back().getType()) == shapeOf(types.front()) &&
             llvm::any_of(ArrayRef(operands).drop_back(), [](Value input) {
               return countElements(getShape(input)) != 0;
             });
    }
    // These ops had groups of operands then; without them, one more is a slip.
    if (name.hasTrait<Elementwise>() && !attributes.get(kSegmentSizes) &&
        !isEmpty(operands.back().getDefiningOp())) {
      return false;
    }
    if (is<PoolingOp>()) {
      return inputs == types.size();
    }
    if (is<LinearOp>() || name.hasTrait<ConvolutionLike>()) {
      return inputs == 3;
    }
    if (countSegments() != 0) {
      auto sizes =
          dyn_cast_if_present<DenseI32ArrayAttr>(attributes.get(kSegmentSizes));
      return sizes && sizes.size() == countSegments() + 1;
    }
    return (inputs == 1 && name.hasTrait<OpTrait::OneOperand>()) ||
           (inputs == 2 && name.hasTrait<OpTrait::NOperands<2>::Impl>()) ||
           (inputs == 3 && name.hasTrait<OpTrait::NOperands<3>::Impl>()) ||
           (inputs == 5 && name.hasTrait<OpTrait::NOperands<5>::Impl>());
  }

  bool dropDestinations() {
    bool isFill = is<ConstantOp>() && operands.size() == 1;
    if (types.empty() ||
        is<core::RemapOp, PagedAttentionDecodeOp, PagedFillCacheOp,
           PagedUpdateCacheOp>() ||
        (operands.size() <= types.size() && !isFill)) {
      return false;
    }
    SmallVector<Value> last(ArrayRef(operands).take_back(types.size()));
    bool fits = llvm::equal(last, types, [](Value value, Type type) {
      return shapeOf(value.getType()) == shapeOf(type);
    });
    bool mayBeOptional = name.hasTrait<OpTrait::VariadicOperands>() ||
                         name.hasTrait<OpTrait::AtLeastNOperands<1>::Impl>() ||
                         name.hasTrait<OpTrait::AtLeastNOperands<3>::Impl>() ||
                         (name.hasTrait<OpTrait::AtLeastNOperands<2>::Impl>() &&
                          operands.size() > 2);
    bool areEmpty = llvm::all_of(
        last, [](Value value) { return isEmpty(value.getDefiningOp()); });
    if (!fits ||
        !(isFill || hasSurplusOperands() || (mayBeOptional && areEmpty))) {
      return false;
    }
    operands.pop_back_n(last.size());
    return true;
  }

  /// The entries that `operandSegmentSizes` has, if the op needs it.
  int64_t countSegments() const {
    const auto *optionals = name.getInterface<HasOptionals>();
    return optionals ? optionals->countAll() : is<core::RemapOp>() ? 2 : 0;
  }

  /// Optional operands fill their places in order, unless the sizes say how.
  LogicalResult upgradeSegments() {
    if (countSegments() == 0) {
      attributes.erase(kSegmentSizes);
      return success();
    }
    SmallVector<int32_t> sizes(operands.size(), 1);
    if (Attribute given = attributes.get(kSegmentSizes)) {
      auto array = dyn_cast<DenseI32ArrayAttr>(given);
      if (!array) {
        return error() << "needs '" << kSegmentSizes << "' to be an array<i32>";
      }
      sizes.assign(array.asArrayRef().begin(), array.asArrayRef().end());
    }
    sizes.resize(countSegments());
    attributes.set(kSegmentSizes, builder.getDenseI32ArrayAttr(sizes));
    return success();
  }

  /// The region of a scatter says how an update meets the old value.
  LogicalResult upgradeRegion() {
    if (op->getNumRegions() == 0) {
      return success();
    }
    if (!is<WindowScatterOp>() || !op->getRegion(0).hasOneBlock()) {
      return error() << "cannot have a region";
    }
    Block &body = op->getRegion(0).front();
    if (body.getNumArguments() == 2 && !body.empty() &&
        body.back().getNumOperands() == 1) {
      Value yielded = body.back().getOperand(0);
      if (yielded == body.getArgument(1)) {
        return success();
      }
      Operation *step = yielded.getDefiningOp();
      for (auto [opName, combiner] : kCombiners) {
        if (step && step->getName().getStringRef() == opName &&
            llvm::all_of(body.getArguments(), [&](Value argument) {
              return llvm::is_contained(step->getOperands(), argument);
            })) {
          attributes.set("scatter_reduce_type",
                         builder.getStringAttr(combiner));
          return success();
        }
      }
    }
    return error() << "supports only a region that takes the update, or its "
                   << "sum, product, maximum or minimum with the old value";
  }

  /// Gathers `stride_height` and `stride_width` into `stride`, and so on.
  LogicalResult mergeAttributes(StringRef key, ArrayRef<StringRef> suffixes) {
    SmallVector<int32_t> values;
    for (StringRef suffix : suffixes) {
      std::string part = (key + "_" + suffix).str();
      if (attributes.get(part) && isInteger(attributes.get(part))) {
        values.push_back(getInteger(cast<IntegerAttr>(attributes.erase(part))));
      }
    }
    if (values.empty()) {
      return success();
    }
    if (values.size() != suffixes.size() || attributes.get(key)) {
      return error() << "needs '" << key << "' once for each of "
                     << llvm::join(suffixes, ", ");
    }
    attributes.set(key, builder.getDenseI32ArrayAttr(values));
    return success();
  }

  LogicalResult upgradeWindowAttributes() {
    if (!name.hasTrait<ConvolutionLike>() && !name.hasTrait<Pool2dLike>() &&
        !is<Upsample2dOp, GlobalAvgPool2dOp>()) {
      return success();
    }
    // Exporters add these with the one value that changes nothing.
    auto drop = [&](StringRef key, bool harmless) {
      auto value = dyn_cast_if_present<IntegerAttr>(attributes.get(key));
      if (value && value.getValue().getBoolValue() == harmless) {
        attributes.erase(key);
      }
    };
    drop("channel_last", true);
    for (StringRef key : {"is_convtranspose2d", "output_height_transpose",
                          "output_width_transpose", "stride_transpose"}) {
      drop(key, false);
    }
    for (StringRef key : {"kernel", "stride", "dilation"}) {
      if (failed(mergeAttributes(key, {"height", "width"}))) {
        return failure();
      }
    }
    return mergeAttributes("padding", {"top", "left", "bottom", "right"});
  }

  /// In 2024, `dimension` gave the result's axis for each axis of the input.
  LogicalResult upgradeBroadcast() {
    Attribute given = attributes.get("dimension");
    if (!is<BroadcastOp>() || !given || !isIntegerList(given) ||
        operands.size() != 1 || types.size() != 1) {
      return success();
    }
    attributes.erase("dimension");
    Axes targets = getIntegers(given);
    Shape from(getShape(operands[0]));
    ArrayRef<int64_t> to = shapeOf(types[0]);
    if (targets.size() == from.size()) {
      FailureOr<Axes> axes = checkAxes(op, targets, to.size());
      if (failed(axes)) {
        return failure();
      }
      Axes order = getOtherAxes(from.size(), {});
      llvm::sort(order,
                 [&](int64_t a, int64_t b) { return (*axes)[a] < (*axes)[b]; });
      if (!llvm::is_sorted(order)) {
        operands[0] = createHelper<PermuteOp>(pick(from, order), operands[0],
                                              list("permutation", order));
      }
      Shape spread(to.size(), 1);
      for (auto [axis, length] : llvm::zip(*axes, from)) {
        spread[axis] = length;
      }
      from = spread;
      if (!getShape(operands[0]).equals(from)) {
        operands[0] =
            createHelper<ReshapeOp>(from, operands[0], list("shape", from));
      }
    }
    Shape counts(to);
    for (auto [count, length] :
         llvm::zip(llvm::reverse(counts), llvm::reverse(from))) {
      count = length == 1 ? count : 1;
    }
    attributes.set("broadcast_dimensions",
                   builder.getDenseI64ArrayAttr(counts));
    return success();
  }

  /// tt-mlir copies a weight's tag to the product that reads it. Here only an
  /// argument is stored by it.
  LogicalResult moveWeightDtype() {
    Attribute tag = is<MatmulOp, LinearOp>() && operands.size() > 1
                        ? attributes.erase(kWeightDtypeAttr)
                        : nullptr;
    return tag ? tagWeight(operands[1], tag, op->getLoc()) : success();
  }

  LogicalResult checkAttributes() {
    attributes.erase("operand_constraints");
    // The result's type says the same.
    if (is<TypecastOp>()) {
      attributes.erase("dtype");
    }
    upgradeHoistTag(attributes, op->getContext());
    SmallVector<StringRef> known(std::begin(kInheritedAttrs),
                                 std::end(kInheritedAttrs));
    llvm::append_range(known, name.getAttributeNames());
    known.push_back("should_hoist");
    for (NamedAttribute attribute : llvm::to_vector(attributes)) {
      StringRef key = attribute.getName();
      if (isForeign(key)) {
        attributes.erase(key);
      } else if (!llvm::is_contained(known, key)) {
        return error() << "has an unknown or unsupported attribute '" << key
                       << "'" << suggestName(key, known);
      }
    }
    return name.verifyInherentAttrs(attributes, [&] { return error(); });
  }

  /// tt-mlir may lay all the pixels of an op's images along their third axis.
  LogicalResult unflatten(ValueRange results, Attribute image) {
    Shape shape;
    for (StringRef key : {"batch_size", "input_height", "input_width"}) {
      auto fields = dyn_cast<DictionaryAttr>(image);
      if (Attribute field = fields ? fields.get(key) : nullptr;
          field && isIntegerList(field)) {
        shape.append(getIntegers(field));
      }
    }
    if (shape.size() != 3 || results.empty() || operands.empty() ||
        getRank(operands[0]) != 4 || llvm::any_of(shape, [](int64_t length) {
          return length < 1 || length > INT16_MAX;
        })) {
      return error()
             << "needs an input of rank 4, and its batch, height and width";
    }
    Operation *made = results[0].getDefiningOp();
    shape.push_back(getShape(operands[0])[3]);
    builder.setInsertionPoint(made);
    made->setOperand(
        0, createHelper<ReshapeOp>(shape, operands[0], list("shape", shape)));
    FailureOr<Shape> inferred = inferImage(made);
    if (failed(inferred)) {
      return failure();
    }
    builder.setInsertionPointAfter(made);
    for (Value result : results) {
      RankedTensorType declared = getTensorType(result);
      result.setType(declared.clone(*inferred));
      Value flat = createHelper<ReshapeOp>(declared.getShape(), result,
                                           list("shape", declared.getShape()));
      result.replaceAllUsesExcept(flat, flat.getDefiningOp());
    }
    return success();
  }

  /// Files of 2024 may declare a kept axis as dropped, or as a tile wide.
  SmallVector<Value> createOldReduction() {
    ArrayRef<int64_t> input = getShape(operands[0]);
    ArrayRef<int64_t> declared = shapeOf(types[0]);
    int64_t rank = input.size();
    Attribute given = attributes.get("dim_arg");
    if (attributes.get("keep_dim") != builder.getBoolAttr(true) ||
        (given && !isIntegerList(given))) {
      return create(types);
    }
    if (std::ssize(declared) != rank) {
      attributes.set("keep_dim", builder.getBoolAttr(false));
      return create(types);
    }
    Shape shape(declared);
    Shape padding(2 * rank, 0);
    for (int64_t axis : given ? getIntegers(given) : getOtherAxes(rank, {})) {
      axis = wrapAxis(axis, rank);
      if (axis >= 0 && axis < rank && shape[axis] == 32) {
        padding[2 * axis + 1] = std::exchange(shape[axis], 1) - 1;
      }
    }
    if (declared.equals(shape)) {
      return create(types);
    }
    Type exact = RankedTensorType::get(shape, getElementTypeOrSelf(types[0]));
    Value padded = createHelper<PadOp>(
        declared, create(exact).front(),
        {list("padding", padding), {"value", builder.getF32FloatAttr(0)}});
    padded.setType(types[0]);
    return {padded};
  }

  Operation *op;
  OpBuilder builder;
  OperationName name;
  SmallVector<Value> operands;
  SmallVector<Type> types;
  NamedAttrList attributes;
};

} // namespace

LogicalResult upgradeOp(Operation *op) { return Upgrade(op).run(); }

} // namespace mlir::tt::import
