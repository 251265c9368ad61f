#include "compiler/Planning/DeviceOps.h"

#include "compiler/Dialect/TTIR/TTIROps.h"
#include "compiler/Planning/Access.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::tt {
namespace {

constexpr unsigned kFloats = 0b00011;
constexpr unsigned kIntegers = 0b01100;
constexpr unsigned kBool = 0b10000;
constexpr unsigned kNumbers = kFloats | kIntegers;
constexpr unsigned kAll = kNumbers | kBool;

using enum DeviceOp::Kind;
constexpr bool kVendor = true;

constexpr DeviceOp kOps[] = {
    {"abs", Elementwise, kNumbers, "abs"},
    {"add", Elementwise, kNumbers, "add"},
    {"bitcast_convert", Elementwise, kAll},
    {"bitwise_and", Elementwise, kIntegers | kBool, "bitwise_and"},
    {"bitwise_not", Elementwise, kIntegers, "bitwise_not"},
    {"bitwise_or", Elementwise, kIntegers | kBool, "bitwise_or"},
    {"bitwise_xor", Elementwise, kIntegers | kBool, "bitwise_xor"},
    {"ceil", Elementwise, kFloats, "ceil"},
    {"constant", Other, kAll},
    {"cos", Elementwise, kFloats, "cos", kVendor},
    {"div", Elementwise, kNumbers, "div"},
    {"eq", Elementwise, kAll, "eq"},
    {"erf", Elementwise, kFloats, "erf", kVendor},
    {"exp", Elementwise, kFloats, "exp", kVendor},
    {"expm1", Elementwise, kFloats, "expm1"},
    {"floor", Elementwise, kFloats, "floor"},
    {"ge", Elementwise, kAll, "ge"},
    {"gelu", Elementwise, kFloats, "gelu", kVendor},
    {"gt", Elementwise, kAll, "gt"},
    {"le", Elementwise, kAll, "le"},
    {"log", Elementwise, kFloats, "log", kVendor},
    {"log1p", Elementwise, kFloats, "log1p"},
    {"logical_and", Elementwise, kBool, "bitwise_and"},
    {"logical_left_shift", Elementwise, kIntegers, "shift_left"},
    {"logical_not", Elementwise, kBool, "logical_not"},
    {"logical_or", Elementwise, kBool, "bitwise_or"},
    {"logical_right_shift", Elementwise, kIntegers, "shift_right_logical"},
    {"logical_xor", Elementwise, kBool, "bitwise_xor"},
    {"lt", Elementwise, kAll, "lt"},
    {"matmul", Other, kFloats},
    {"max", Reduction, kAll, "max"},
    {"maximum", Elementwise, kAll, "max"},
    {"min", Reduction, kAll, "min"},
    {"minimum", Elementwise, kAll, "min"},
    {"multiply", Elementwise, kNumbers, "mul"},
    {"ne", Elementwise, kAll, "ne"},
    {"neg", Elementwise, kNumbers, "negative"},
    {"pow", Elementwise, kNumbers, "pow"},
    {"prod", Reduction, kNumbers, "mul"},
    {"reciprocal", Elementwise, kFloats, "recip", kVendor},
    {"relu", Elementwise, kNumbers, "relu"},
    {"remainder", Elementwise, kNumbers, "remainder"},
    {"remap", Other, kAll},
    {"right_shift", Elementwise, kIntegers, "shift_right"},
    {"rsqrt", Elementwise, kFloats, "rsqrt", kVendor},
    {"sigmoid", Elementwise, kFloats, "sigmoid", kVendor},
    {"sign", Elementwise, kNumbers, "sign"},
    {"silu", Elementwise, kFloats, "silu"},
    {"sin", Elementwise, kFloats, "sin", kVendor},
    {"sqrt", Elementwise, kFloats, "sqrt", kVendor},
    {"subtract", Elementwise, kNumbers, "sub"},
    {"sum", Reduction, kNumbers, "add"},
    {"tanh", Elementwise, kFloats, "tanh", kVendor},
    {"to_layout", Other, kAll},
    {"typecast", Elementwise, kAll, "typecast"},
    {"where", Elementwise, kAll, "where"},
};

} // namespace

std::optional<LaneType> getLaneType(Type type) {
  if (type.isF32() || type.isF64()) {
    return LaneType::F32;
  }
  if (type.isBF16()) {
    return LaneType::BF16;
  }
  if (type.isInteger(1)) {
    return LaneType::Bool;
  }
  if (type.isInteger(32) || type.isInteger(64)) {
    return type.isUnsignedInteger() ? LaneType::U32 : LaneType::I32;
  }
  return std::nullopt;
}

LaneType getLaneType(Value tensor) {
  return *getLaneType(cast<ShapedType>(tensor.getType()).getElementType());
}

StringRef getName(LaneType type) {
  constexpr std::array kNames = {"F32", "BF16", "I32", "U32", "Bool"};
  return kNames[static_cast<size_t>(type)];
}

uint32_t getLaneBits(TypedAttr scalar) {
  if (auto number = dyn_cast<FloatAttr>(scalar)) {
    return llvm::bit_cast<uint32_t>(
        static_cast<float>(number.getValueAsDouble()));
  }
  return cast<IntegerAttr>(scalar).getValue().getZExtValue();
}

const DeviceOp *findDeviceOp(Operation *op) {
  StringRef name = op->getName().getStringRef();
  if (!name.consume_front("ttir.")) {
    return nullptr;
  }
  const auto *row = llvm::find_if(
      kOps, [&](const DeviceOp &candidate) { return candidate.name == name; });
  return row == std::end(kOps) ? nullptr : row;
}

std::optional<std::string> explainUnsupported(Operation *op) {
  const DeviceOp *row = findDeviceOp(op);
  if (!row) {
    return "it has no device kernel";
  }
  // These move bits, or nothing.
  if (row->name == "to_layout" || row->name == "constant") {
    return std::nullopt;
  }
  if (auto remap = dyn_cast<ttir::RemapOp>(op);
      remap && remap.getSources().size() > kMaxPieces) {
    return "a kernel reads at most " + std::to_string(kMaxPieces) + " sources";
  }
  auto refuse = [](StringRef text, Type type) {
    std::string reason = text.str();
    llvm::raw_string_ostream(reason) << type;
    return reason;
  };
  for (Type type : llvm::concat<Type>(llvm::to_vector(op->getOperandTypes()),
                                      llvm::to_vector(op->getResultTypes()))) {
    auto tensor = cast<RankedTensorType>(type);
    if (!getLaneType(tensor.getElementType())) {
      return refuse("the device does not compute in ", tensor.getElementType());
    }
    // Kernels index in 32 bits.
    if (tensor.getNumElements() > INT32_MAX) {
      return refuse("there are 2^31 elements or more in ", tensor);
    }
  }
  Value last = op->getOperands().back();
  if (!row->supports(getLaneType(last))) {
    return refuse("its device kernel does not take ",
                  cast<ShapedType>(last.getType()).getElementType());
  }
  return std::nullopt;
}

} // namespace mlir::tt
