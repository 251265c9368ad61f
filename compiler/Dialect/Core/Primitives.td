// The elementwise primitives. A row makes the TTIR op of that name, the case of
// `core::Fn`, and all that passes know of it. CoreToLinalg/Scalars.cpp has its
// code for the CPU.

#ifndef TILEWRIGHT_CORE_PRIMITIVES_TD
#define TILEWRIGHT_CORE_PRIMITIVES_TD

include "compiler/Dialect/TT/CamelCase.td"

// What a primitive takes. TTIR converts other operands to one of these types.
class Operands { string cppName = NAME; }
def Floats : Operands;
def Integers : Operands;
def Numbers : Operands;
def Truths : Operands;
def Any : Operands;

// `Primitive::Trait` in CoreOps.h says what these mean.
class PrimitiveTrait { string cppName = NAME; }
foreach trait = ["Tests", "Converts", "Rounds", "Coarse", "Turns", "Magnifies",
                 "CoreOnly"] in
  def ""#trait : PrimitiveTrait;

// `sfpuFunction` names a row of the SFPU library's operations.h, or is empty if
// the device computes it from others, in ExpandFunctions.cpp. `roundingCount` bounds the device's error in
// f32, as a multiple of one rounding.
class Primitive<int operandCount, string mnemonic, string text, Operands types,
                string sfpuFunction, int roundingCount,
                list<PrimitiveTrait> traitList = []> {
  int arity = operandCount;
  string name = mnemonic;
  string summary = text;
  Operands operands = types;
  string sfpu = sfpuFunction;
  int roundings = roundingCount;
  list<PrimitiveTrait> traits = traitList;
  string symbol = CamelCase<name>.text;
}

class Unary<string name, string text, Operands types, string sfpu,
            int roundings, list<PrimitiveTrait> traits = []>
    : Primitive<1, name, text, types, sfpu, roundings, traits>;
class Binary<string name, string text, Operands types, string sfpu,
             int roundings, list<PrimitiveTrait> traits = []>
    : Primitive<2, name, text, types, sfpu, roundings, traits>;

defset list<Primitive> Core_Primitives = {
def : Unary<"abs", "Absolute value", Numbers, "abs", 0>;
def : Unary<"acos", "Arc cosine", Floats, "", 32>;
def : Unary<"asin", "Arc sine", Floats, "", 32>;
def : Unary<"asinh", "Inverse hyperbolic sine", Floats, "", 32>;
def : Unary<"atan", "Arc tangent", Floats, "", 32>;
def : Unary<"bitwise_not", "Inverts every bit", Integers, "bitwise_not", 0>;
def : Unary<"ceil", "Rounds up", Floats, "ceil", 0, [Rounds, Magnifies]>;
def : Unary<"cos", "Cosine", Floats, "cos", 32, [Coarse, Turns, Magnifies]>;
def : Unary<"erf", "Error function", Floats, "erf", 32, [Coarse]>;
def : Unary<"erfc", "`1 - erf(x)`", Floats, "", 32>;
def : Unary<"exp", "`e^x`", Floats, "exp", 32, [Coarse]>;
def : Unary<"expm1", "`e^x - 1`", Floats, "expm1", 32>;
def : Unary<"floor", "Rounds down", Floats, "floor", 0, [Rounds, Magnifies]>;
def : Unary<"log", "Natural logarithm", Floats, "log", 32, [Coarse]>;
def : Unary<"log1p", "`log(1 + x)`", Floats, "log1p", 32>;
def : Unary<"logical_not", "`x == 0`", Truths, "logical_not", 0>;
def : Unary<"neg", "`-x`", Numbers, "negative", 0>;
def : Unary<"reciprocal", "`1 / x`", Floats, "recip", 32, [Coarse]>;
def : Unary<"relu", "`max(x, 0)`", Numbers, "relu", 0>;
def : Unary<"round", "The nearest integer, with ties to even",
    Floats, "round", 0, [Rounds, Magnifies]>;
def : Unary<"rsqrt", "`1 / sqrt(x)`", Floats, "rsqrt", 32, [Coarse]>;
def : Unary<"sigmoid", "`1 / (1 + e^-x)`", Floats, "sigmoid", 32, [Coarse]>;
def : Unary<"sign", "-1, 0 or 1", Numbers, "sign", 0>;
def : Unary<"signbit", "Whether the sign bit is set", Floats, "", 0, [Tests]>;
def : Unary<"silu", "`x * sigmoid(x)`", Floats, "silu", 32, [Turns]>;
def : Unary<"sin", "Sine", Floats, "sin", 32, [Coarse, Turns, Magnifies]>;
def : Unary<"sqrt", "Square root", Floats, "sqrt", 1, [Coarse]>;
def : Unary<"tanh", "Hyperbolic tangent", Floats, "tanh", 32, [Coarse]>;

def : Binary<"add", "Sum", Numbers, "add", 1>;
def : Binary<"atan2", "The angle of the point (rhs, lhs)", Floats, "", 32>;
def : Binary<"bitwise_and", "Bits set in both", Integers, "bitwise_and", 0>;
def : Binary<"bitwise_or", "Bits set in either", Integers, "bitwise_or", 0>;
def : Binary<"bitwise_xor", "Bits set in just one", Integers, "bitwise_xor", 0>;
def : Binary<"div", "Quotient; integers truncate", Numbers, "div", 1>;
def : Binary<"eq", "`lhs == rhs`", Any, "eq", 0, [Tests]>;
def : Binary<"ge", "`lhs >= rhs`", Any, "ge", 0, [Tests]>;
def : Binary<"gt", "`lhs > rhs`", Any, "gt", 0, [Tests]>;
def : Binary<"le", "`lhs <= rhs`", Any, "le", 0, [Tests]>;
def : Binary<"lt", "`lhs < rhs`", Any, "lt", 0, [Tests]>;
def : Binary<"ne", "`lhs != rhs`", Any, "ne", 0, [Tests]>;
def : Binary<"logical_and", "Both are non-zero", Truths, "bitwise_and", 0>;
def : Binary<"logical_left_shift", "`lhs << rhs`", Integers, "shift_left", 0>;
def : Binary<"logical_or", "Either is non-zero", Truths, "bitwise_or", 0>;
def : Binary<"logical_right_shift", "`lhs >> rhs`, shifting in zeros",
    Integers, "shift_right_logical", 0>;
def : Binary<"logical_xor", "Just one is non-zero", Truths, "bitwise_xor", 0>;
def : Binary<"maximum", "The greater, or NaN", Any, "max", 0>;
def : Binary<"minimum", "The lesser, or NaN", Any, "min", 0>;
def : Binary<"multiply", "Product", Numbers, "mul", 1>;
def : Binary<"pow", "`lhs` to the power `rhs`", Numbers, "pow", 512>;
def : Binary<"remainder", "Remainder, signed as `rhs`",
    Numbers, "remainder", 1, [Magnifies]>;
def : Binary<"right_shift", "`lhs >> rhs`, keeping the sign",
    Integers, "shift_right", 0>;
def : Binary<"subtract", "Difference", Numbers, "sub", 1>;

def : Unary<"gelu", "Gaussian error linear unit",
    Floats, "gelu", 32, [Coarse, Turns, CoreOnly]>;
def : Unary<"gelu_tanh", "Its approximation by `tanh`",
    Floats, "gelu_tanh", 512, [Turns, CoreOnly]>;
def : Unary<"round_to_f16", "The nearest f16, in the operand's type",
    Floats, "round_to_f16", 0, [CoreOnly]>;
def : Unary<"typecast", "The same value, in the result's type",
    Any, "typecast", 0, [Converts, CoreOnly]>;
def : Unary<"bitcast_convert", "The same bits, in the result's type",
    Any, "move", 0, [Converts, Magnifies, CoreOnly]>;
def : Primitive<3, "where", "The second operand if the first holds, else the third",
    Any, "where", 0, [CoreOnly]>;
}

#endif
