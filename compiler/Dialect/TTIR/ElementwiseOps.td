#ifndef TILEWRIGHT_TTIR_ELEMENTWISE_OPS
#define TILEWRIGHT_TTIR_ELEMENTWISE_OPS

include "compiler/Dialect/Core/Primitives.td"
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

foreach row = Core_Primitives in {
  if !empty(!filter(trait, row.traits, !eq(trait, CoreOnly))) then {
    if !eq(row.arity, 1) then
      def TTIR_#row.symbol#Op : TTIR_UnaryOp<row.name, row.summary>;
    else
      def TTIR_#row.symbol#Op : TTIR_BinaryOp<row.name, row.summary>;
  }
}

// The rest are not primitives, or have attributes.
def TTIR_CbrtOp : TTIR_UnaryOp<"cbrt", "Cube root">;
def TTIR_Exp2Op : TTIR_UnaryOp<"exp2", "`2^x`">;
def TTIR_FracOp : TTIR_UnaryOp<"frac", "`x - trunc(x)`">;
def TTIR_HardsigmoidOp
    : TTIR_UnaryOp<"hardsigmoid", "`clamp((x + 3) / 6, 0, 1)`">;
def TTIR_IsFiniteOp : TTIR_UnaryOp<"isfinite", "Neither infinite nor NaN">;
def TTIR_MishOp : TTIR_UnaryOp<"mish", "`x * tanh(log(1 + e^x))`">;
def TTIR_Relu6Op : TTIR_UnaryOp<"relu6", "`clamp(x, 0, 6)`">;
def TTIR_SoftsignOp : TTIR_UnaryOp<"softsign", "`x / (1 + |x|)`">;
def TTIR_SquareOp : TTIR_UnaryOp<"square", "`x * x`">;
def TTIR_TanOp : TTIR_UnaryOp<"tan", "Tangent">;
def TTIR_TruncOp : TTIR_UnaryOp<"trunc", "Rounds toward zero">;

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
