// Products and batch normalisation.

#include "compiler/Import/StableHLO/Rules.h"

namespace mlir::tt::stablehlo {

/// An `algorithm` may ask for an operand to be rounded to a 16-bit float. One
/// that splits it into parts only approximates the exact product.
static Value roundAsAsked(TTIRBuilder &b, Op op, unsigned operand) {
  auto algorithm = op->getAttrOfType<DictionaryAttr>("algorithm");
  std::string side = operand == 0 ? "lhs" : "rhs";
  if (!algorithm || algorithm.get("num_primitive_operations") !=
                        b.getBuilder().getI64IntegerAttr(1)) {
    return op[operand];
  }
  Attribute name = algorithm.get(side + "_precision_type");
  Builder &builder = b.getBuilder();
  return name == builder.getStringAttr("bf16")
             ? b.cast(op[operand], builder.getBF16Type())
         : name == builder.getStringAttr("f16")
             ? b.cast(op[operand], builder.getF16Type())
             : op[operand];
}

static Lowered lowerDotGeneral(TTIRBuilder &b, Op op) {
  Value lhs = roundAsAsked(b, op, 0);
  Value rhs = roundAsAsked(b, op, 1);
  return one(b.emit(
      "dot_general", op.getType(), {lhs, rhs},
      {b.list("batch_dims_lhs", op.getList("lhs_batching_dimensions")),
       b.list("batch_dims_rhs", op.getList("rhs_batching_dimensions")),
       b.list("contract_dims_lhs", op.getList("lhs_contracting_dimensions")),
       b.list("contract_dims_rhs", op.getList("rhs_contracting_dimensions"))}));
}

static Lowered lowerDot(TTIRBuilder &b, Op op) {
  return one(b.emit("matmul", op.getType(), op->getOperands()));
}

/// Makes each group of the batch a group of features.
static FailureOr<Value> moveBatchGroups(TTIRBuilder &b, Op op, int64_t groups) {
  Shape shape(getShape(op[0]));
  Axes axes{op.getInteger("input_batch_dimension"),
            op.getInteger("input_feature_dimension")};
  if (failed(ttir::checkList(op, "batch and feature axes", axes, 2, 0)) ||
      failed(ttir::checkAxes(op, axes, shape.size()))) {
    return failure();
  }
  int64_t batch = shape[axes[0]] / std::max<int64_t>(groups, 1);
  int64_t features = shape[axes[1]];
  if (groups < 1 || batch * groups != shape[axes[0]] || features == 0 ||
      op.getInteger("feature_group_count") != 1) {
    return op->emitOpError("cannot split its batch into ")
           << groups << " groups";
  }
  SmallVector<AffineExpr> d = b.getDims(shape.size());
  Source source{op[0], d};
  source.index[axes[0]] = d[axes[1]].floorDiv(features) * batch + d[axes[0]];
  source.index[axes[1]] = d[axes[1]] % features;
  shape[axes[0]] = batch;
  shape[axes[1]] = features * groups;
  return b.remap(shape, source);
}

static Lowered lowerConvolution(TTIRBuilder &b, Op op) {
  int64_t batchGroups = op.getInteger("batch_group_count");
  FailureOr<Value> input =
      batchGroups == 1 ? op[0] : moveBatchGroups(b, op, batchGroups);
  if (failed(input)) {
    return failure();
  }
  SmallVector<NamedAttribute> layout;
  for (std::string name :
       {"input_batch", "input_feature", "kernel_input_feature",
        "kernel_output_feature", "output_batch", "output_feature"}) {
    layout.push_back(b.list(name, op.getInteger(name + "_dimension")));
  }
  for (StringRef name :
       {"input_spatial_dimensions", "kernel_spatial_dimensions",
        "output_spatial_dimensions"}) {
    layout.push_back(b.list(name, op.getList(name)));
  }
  size_t rank = op.getList("input_spatial_dimensions").size();
  auto perAxis = [&](StringRef name, size_t count, int64_t usual) {
    Shape given = op.getList(name);
    return given.empty() ? Shape(count, usual) : given;
  };
  Builder &builder = b.getBuilder();
  return one(b.emit(
      "convolution", op.getType(), {*input, op[1]},
      {b.list("window_strides", perAxis("window_strides", rank, 1)),
       b.list("padding", perAxis("padding", 2 * rank, 0)),
       b.list("input_dilation", perAxis("lhs_dilation", rank, 1)),
       b.list("weight_dilation", perAxis("rhs_dilation", rank, 1)),
       {"window_reversal", builder.getDenseBoolArrayAttr(llvm::map_to_vector(
                               op.getList("window_reversal"),
                               [](int64_t flag) { return flag != 0; }))},
       {"convolution_layout", builder.getDictionaryAttr(layout)},
       b.integer("feature_group_count",
                 op.getInteger("feature_group_count") * batchGroups),
       b.integer("batch_group_count", 1)}));
}

namespace {

/// The operands of a batch norm in f32 or f64, with the features along their
/// axis.
class BatchNorm {
public:
  BatchNorm(TTIRBuilder &b, Op op)
      : b(b), op(op), axis(op.getInteger("feature_index")),
        features(getShape(op[0])[axis]), real(getRealType(op)) {}

  /// `whole` is an operand that has the first one's shape.
  LogicalResult check(unsigned whole = 0) const {
    for (auto [i, operand] : llvm::enumerate(op->getOperands())) {
      if (i != 0 && i != whole && !getShape(operand).equals(features)) {
        return op->emitOpError("needs operand ")
               << i << " to have the shape " << formatShape(features);
      }
    }
    return checkSameShape(op, {op[0], op[whole]});
  }

  Formula operator[](unsigned i) const {
    Formula x = b(op[i]).to(real);
    return getRank(x) == getRank(op[0]) ? x
                                        : b(b.along(x, axis, getRank(op[0])));
  }
  Formula sum(Value x) const {
    return b(b.reduce(Fn::Add, x, getOtherAxes(getRank(x), axis)));
  }
  Formula mean(Value x) const {
    return b(b.mean(x, getOtherAxes(getRank(x), axis)));
  }
  Formula invertSpread(Formula variance) const {
    return (variance + op.getNumber("epsilon")).apply(Fn::Rsqrt);
  }

  Values finish(Formula whole, Formula first, Formula second) const {
    Type type = getElementType(op[0]);
    return {whole.to(type), b.reshape(first.to(type), features),
            b.reshape(second.to(type), features)};
  }

private:
  TTIRBuilder &b;
  Op op;
  int64_t axis;
  int64_t features;
  Type real;
};

} // namespace

static Lowered lowerBatchNormTraining(TTIRBuilder &b, Op op) {
  BatchNorm norm(b, op);
  if (failed(norm.check())) {
    return failure();
  }
  Formula mean = norm.mean(norm[0]);
  Formula centred = norm[0] - mean;
  Formula variance = norm.mean(centred * centred);
  return norm.finish(centred * (norm.invertSpread(variance) * norm[1]) +
                         norm[2],
                     mean, variance);
}

static Lowered lowerBatchNormGrad(TTIRBuilder &b, Op op) {
  BatchNorm norm(b, op);
  if (failed(norm.check(/*whole=*/4))) {
    return failure();
  }
  Formula inverse = norm.invertSpread(norm[3]);
  Formula normal = (norm[0] - norm[2]) * inverse;
  Formula gradient = norm[4];
  Formula along = gradient * normal;
  return norm.finish(
      (gradient - norm.mean(gradient) - normal * norm.mean(along)) *
          (norm[1] * inverse),
      norm.sum(along), norm.sum(gradient));
}

void addNetworkRules(Rules &rules) {
  rules["batch_norm_grad"] = lowerBatchNormGrad;
  rules["batch_norm_inference"] = [](TTIRBuilder &b, Op op) {
    return one(
        b.emit("batch_norm_inference", op[0].getType(), op->getOperands(),
               {b.number("epsilon", op.getNumber("epsilon")),
                b.integer("dimension", op.getInteger("feature_index"))}));
  };
  rules["batch_norm_training"] = lowerBatchNormTraining;
  rules["convolution"] = lowerConvolution;
  rules["dot"] = lowerDot;
  rules["dot_general"] = lowerDotGeneral;
}

} // namespace mlir::tt::stablehlo
