// Which core TTIR ops the device runs, and with which SFPU function.
#pragma once

#include "mlir/IR/Operation.h"

namespace mlir::tt {

/// How DST holds an element. The names are the SFPU library's.
enum class LaneType : uint8_t { F32, BF16, I32, U32, Bool };

std::optional<LaneType> getLaneType(Type elementType);
StringRef getName(LaneType type);
inline bool isFloat(LaneType type) { return type <= LaneType::BF16; }

/// The lane type of a tensor that the device supports.
LaneType getLaneType(Value tensor);

/// The bits of a scalar in DST, where a bf16 is the f32 of the same value.
uint32_t getLaneBits(TypedAttr scalar);

struct DeviceOp {
  enum class Kind { Elementwise, Reduction, Other };

  StringRef name;
  Kind kind;
  /// A set of LaneType, one bit each: the types of its last operand.
  unsigned types;
  /// In the SFPU library, `function_tile`. A reduction combines with it.
  StringRef function = "";
  /// Whether the vendor has a coarser function of that name.
  bool hasApproximation = false;

  bool supports(LaneType type) const {
    return types & (1U << static_cast<unsigned>(type));
  }
};

/// The row for an op, or null.
const DeviceOp *findDeviceOp(Operation *op);

/// Why the device cannot run an op, or nothing if it can.
std::optional<std::string> explainUnsupported(Operation *op);

} // namespace mlir::tt
