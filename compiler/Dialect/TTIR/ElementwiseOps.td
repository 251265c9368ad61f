#ifndef TILEWRIGHT_TTIR_ELEMENTWISE_OPS
#define TILEWRIGHT_TTIR_ELEMENTWISE_OPS

include "compiler/Dialect/TTIR/TTIRBase.td"

class TTIR_ElementwiseOp<string mnemonic, string text, dag inputs>
    : TTIR_Op<mnemonic, text, inputs, [TTIR_Trait<"Elementwise">]> {
  let description = [{
    Works on each element. Operands broadcast as in NumPy and are promoted to
    a common type, and the result is cast to its declared type.
  }];
}

class TTIR_UnaryOp<string mnemonic, string text, dag attributes = (ins)>
    : TTIR_ElementwiseOp<mnemonic, text,
                         !con((ins TTIR_Tensor:$input), attributes)>;

class TTIR_BinaryOp<string mnemonic, string text>
    : TTIR_ElementwiseOp<mnemonic, text,
                         (ins TTIR_Tensor:$lhs, TTIR_Tensor:$rhs)>;

def TTIR_AbsOp : TTIR_UnaryOp<"abs", "Absolute value">;
def TTIR_AcosOp : TTIR_UnaryOp<"acos", "Arc cosine">;
def TTIR_AsinOp : TTIR_UnaryOp<"asin", "Arc sine">;
def TTIR_AsinhOp : TTIR_UnaryOp<"asinh", "Inverse hyperbolic sine">;
def TTIR_AtanOp : TTIR_UnaryOp<"atan", "Arc tangent">;
def TTIR_BitwiseNotOp : TTIR_UnaryOp<"bitwise_not", "Inverts every bit">;
def TTIR_CbrtOp : TTIR_UnaryOp<"cbrt", "Cube root">;
def TTIR_CeilOp : TTIR_UnaryOp<"ceil", "Rounds up">;
def TTIR_CosOp : TTIR_UnaryOp<"cos", "Cosine">;
def TTIR_ErfOp : TTIR_UnaryOp<"erf", "Error function">;
def TTIR_ErfcOp : TTIR_UnaryOp<"erfc", "`1 - erf(x)`">;
def TTIR_ExpOp : TTIR_UnaryOp<"exp", "`e^x`">;
def TTIR_Exp2Op : TTIR_UnaryOp<"exp2", "`2^x`">;
def TTIR_Expm1Op : TTIR_UnaryOp<"expm1", "`e^x - 1`">;
def TTIR_FloorOp : TTIR_UnaryOp<"floor", "Rounds down">;
def TTIR_FracOp : TTIR_UnaryOp<"frac", "`x - trunc(x)`">;
def TTIR_HardsigmoidOp
    : TTIR_UnaryOp<"hardsigmoid", "`clamp((x + 3) / 6, 0, 1)`">;
def TTIR_IsFiniteOp : TTIR_UnaryOp<"isfinite", "Neither infinite nor NaN">;
def TTIR_LogOp : TTIR_UnaryOp<"log", "Natural logarithm">;
def TTIR_Log1pOp : TTIR_UnaryOp<"log1p", "`log(1 + x)`">;
def TTIR_LogicalNotOp : TTIR_UnaryOp<"logical_not", "`x == 0`">;
def TTIR_MishOp : TTIR_UnaryOp<"mish", "`x * tanh(log(1 + e^x))`">;
def TTIR_NegOp : TTIR_UnaryOp<"neg", "`-x`">;
def TTIR_ReciprocalOp : TTIR_UnaryOp<"reciprocal", "`1 / x`">;
def TTIR_ReluOp : TTIR_UnaryOp<"relu", "`max(x, 0)`">;
def TTIR_Relu6Op : TTIR_UnaryOp<"relu6", "`clamp(x, 0, 6)`">;
def TTIR_RsqrtOp : TTIR_UnaryOp<"rsqrt", "`1 / sqrt(x)`">;
def TTIR_SigmoidOp : TTIR_UnaryOp<"sigmoid", "`1 / (1 + e^-x)`">;
def TTIR_SignOp : TTIR_UnaryOp<"sign", "-1, 0 or 1">;
def TTIR_SignbitOp : TTIR_UnaryOp<"signbit", "Whether the sign bit is set">;
def TTIR_SiluOp : TTIR_UnaryOp<"silu", "`x * sigmoid(x)`">;
def TTIR_SinOp : TTIR_UnaryOp<"sin", "Sine">;
def TTIR_SoftsignOp : TTIR_UnaryOp<"softsign", "`x / (1 + |x|)`">;
def TTIR_SqrtOp : TTIR_UnaryOp<"sqrt", "Square root">;
def TTIR_SquareOp : TTIR_UnaryOp<"square", "`x * x`">;
def TTIR_TanOp : TTIR_UnaryOp<"tan", "Tangent">;
def TTIR_TanhOp : TTIR_UnaryOp<"tanh", "Hyperbolic tangent">;
def TTIR_TruncOp : TTIR_UnaryOp<"trunc", "Rounds toward zero">;

def TTIR_AddOp : TTIR_BinaryOp<"add", "Sum">;
def TTIR_Atan2Op : TTIR_BinaryOp<"atan2", "The angle of the point (rhs, lhs)">;
def TTIR_BitwiseAndOp : TTIR_BinaryOp<"bitwise_and", "Bits set in both">;
def TTIR_BitwiseOrOp : TTIR_BinaryOp<"bitwise_or", "Bits set in either">;
def TTIR_BitwiseXorOp : TTIR_BinaryOp<"bitwise_xor", "Bits set in just one">;
def TTIR_DivOp : TTIR_BinaryOp<"div", "Quotient; integers truncate">;
def TTIR_EqOp : TTIR_BinaryOp<"eq", "`lhs == rhs`">;
def TTIR_GeOp : TTIR_BinaryOp<"ge", "`lhs >= rhs`">;
def TTIR_GtOp : TTIR_BinaryOp<"gt", "`lhs > rhs`">;
def TTIR_LeOp : TTIR_BinaryOp<"le", "`lhs <= rhs`">;
def TTIR_LogicalAndOp : TTIR_BinaryOp<"logical_and", "Both are non-zero">;
def TTIR_LogicalLeftShiftOp
    : TTIR_BinaryOp<"logical_left_shift", "`lhs << rhs`">;
def TTIR_LogicalOrOp : TTIR_BinaryOp<"logical_or", "Either is non-zero">;
def TTIR_LogicalRightShiftOp
    : TTIR_BinaryOp<"logical_right_shift", "`lhs >> rhs`, shifting in zeros">;
def TTIR_LogicalXorOp : TTIR_BinaryOp<"logical_xor", "Just one is non-zero">;
def TTIR_LtOp : TTIR_BinaryOp<"lt", "`lhs < rhs`">;
def TTIR_MaximumOp : TTIR_BinaryOp<"maximum", "The greater, or NaN">;
def TTIR_MinimumOp : TTIR_BinaryOp<"minimum", "The lesser, or NaN">;
def TTIR_MultiplyOp : TTIR_BinaryOp<"multiply", "Product">;
def TTIR_NeOp : TTIR_BinaryOp<"ne", "`lhs != rhs`">;
def TTIR_PowOp : TTIR_BinaryOp<"pow", "`lhs` to the power `rhs`">;
def TTIR_RemainderOp : TTIR_BinaryOp<"remainder", "Remainder, signed as `rhs`">;
def TTIR_RightShiftOp
    : TTIR_BinaryOp<"right_shift", "`lhs >> rhs`, keeping the sign">;
def TTIR_SubtractOp : TTIR_BinaryOp<"subtract", "Difference">;

def TTIR_GeluOp : TTIR_UnaryOp<"gelu", "Gaussian error linear unit",
    (ins OptionalAttr<TTIR_OneOf<["none", "tanh"]>>:$approximate)>;

def TTIR_LeakyReluOp : TTIR_UnaryOp<"leaky_relu",
    "`x` where positive, else `x * parameter`", (ins TTIR_Number:$parameter)>;

def TTIR_SeluOp : TTIR_UnaryOp<"selu", "Scaled exponential linear unit",
    (ins TTIR_NumberOr<"1.0507009873554805">:$scale,
         TTIR_NumberOr<"1.6732632423543772">:$alpha)>;

def TTIR_ClampScalarOp : TTIR_UnaryOp<"clamp_scalar", "Limits to a fixed range",
    (ins TTIR_Number:$min, TTIR_Number:$max)>;

def TTIR_ClampTensorOp : TTIR_ElementwiseOp<"clamp_tensor",
    "Limits each element to a range of its own",
    (ins TTIR_Tensor:$input, TTIR_Tensor:$min, TTIR_Tensor:$max)>;

def TTIR_WhereOp : TTIR_ElementwiseOp<"where",
    "`lhs` where the condition is non-zero, else `rhs`",
    (ins TTIR_Tensor:$condition, TTIR_Tensor:$lhs, TTIR_Tensor:$rhs)>;

def TTIR_TypecastOp : TTIR_UnaryOp<"typecast", "Changes the element type",
    (ins TTIR_BoolOr<"false">:$conservative_folding)> {
  let description = [{
    A float result is rounded to nearest even. Floats become integers by
    truncating and saturating, NaN giving 0; integers wrap; `i1` is `x != 0`.
    Casts only ever merge when no value changes, so `conservative_folding`
    asks for nothing more.
  }];
}

def TTIR_BitcastConvertOp : TTIR_UnaryOp<"bitcast_convert",
    "The same bits, as another type of the same width"> {
  let description = "";
  let hasVerifier = 1;
}

#endif // TILEWRIGHT_TTIR_ELEMENTWISE_OPS
