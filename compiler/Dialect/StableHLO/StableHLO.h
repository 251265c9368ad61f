// StableHLO, with the parts of CHLO and Shardy that front ends write beside it.
// The import lowers these ops at once, so each is a row of a table, and no
// class. Their attributes are read as the builtin ones that say the same.

#pragma once

#include "compiler/Support/Elements.h"
#include "compiler/Support/Shapes.h"

#include "mlir/IR/Operation.h"

namespace mlir::tt::stablehlo {

constexpr StringLiteral kDialects[] = {"stablehlo", "chlo", "sdy"};

struct AttributeDefinition {
  /// Axes and ranks are those of the first operand.
  enum Kind : uint8_t {
    Integer,
    Number,
    Text,
    Symbol,
    Elements,
    Axis,
    /// Distinct axes.
    AxisList,
    /// An integer for each axis.
    PerAxis,
    // The rest may be left out.
    /// A positive integer for each axis, by default 1.
    Steps,
    /// Two integers for each axis, by default 0.
    Padding,
    /// Integers, by default none.
    List,
    /// A structure of `List`s, which become attributes of the op.
    Fields,
    /// Whoever reads it checks its type.
    Optional,
  };

  StringRef name;
  Kind kind;
  /// What stands for the name in the op's pretty syntax, if that differs.
  StringRef keyword = {};
  /// The names that `Fields` may have.
  std::vector<StringRef> fields = {};
};

/// In place of a count.
constexpr int kVariadic = -1;

struct OpDefinition {
  /// The element types that an elementwise op takes.
  enum Domain : uint8_t {
    NotElementwise,
    Floats,
    Integers,
    Bits,
    Numbers,
    Any
  };

  /// Gives null for an op that is not read.
  static const OpDefinition *find(StringRef name);
  static SmallVector<StringRef> getNames();

  StringRef name;
  int operands;
  Domain domain = NotElementwise;
  std::vector<AttributeDefinition> attributes = {};
  int results = 1;
  int regions = 0;
};

/// Whether the op is of one of the three dialects.
bool isStableHLO(Operation *op);

/// Refuses an op that has no definition, and says why it has none.
LogicalResult checkName(OperationName name, Location location);

/// Checks an op of static types against its definition, and leaves each of its
/// attributes in one form. Shapes that the lowering infers are checked there.
LogicalResult verifyOp(Operation *op);

void registerDialects(DialectRegistry &registry);

/// An op that `verifyOp` has passed.
class Op {
public:
  Op(Operation *op) : op(op) {}
  operator Operation *() const { return op; }
  Operation *operator->() const { return op; }

  /// Without `stablehlo.`; the other dialects keep their prefix.
  StringRef getName() const;
  const OpDefinition &getDefinition() const;

  Value operator[](unsigned operand) const { return op->getOperand(operand); }
  RankedTensorType getType(unsigned result = 0) const {
    return getTensorType(op->getResult(result));
  }

  // An attribute that is left out, or has another type, reads as nothing.
  Shape getList(StringRef name) const;
  int64_t getInteger(StringRef name) const;
  double getNumber(StringRef name) const;
  StringRef getText(StringRef name) const;

private:
  Operation *op;
};

} // namespace mlir::tt::stablehlo
