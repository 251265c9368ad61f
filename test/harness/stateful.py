"""Models with control flow and globals, as text."""

# Doubles x until its sum reaches the limit, and negates it if that took over two steps.
LOOP = """
!x = tensor<40xf32>
!n = tensor<f32>
func.func @main(%x: !x, %limit: !n) -> (!x, !n) {
  %zero = "ttir.constant"() <{value = dense<0.0> : !n}> : () -> !n
  %one = "ttir.constant"() <{value = dense<1.0> : !n}> : () -> !n
  %two = "ttir.constant"() <{value = dense<2.0> : !n}> : () -> !n
  %doubled, %steps = scf.while (%a = %x, %i = %zero) : (!x, !n) -> (!x, !n) {
    %sum = ttir.sum %a : (!x) -> !n
    %below = "ttir.lt"(%sum, %limit) : (!n, !n) -> tensor<i1>
    %more = tensor.extract %below[] : tensor<i1>
    scf.condition(%more) %a, %i : !x, !n
  } do {
  ^bb0(%b: !x, %j: !n):
    %twice = "ttir.add"(%b, %b) : (!x, !x) -> !x
    %next = "ttir.add"(%j, %one) : (!n, !n) -> !n
    scf.yield %twice, %next : !x, !n
  }
  %many = "ttir.gt"(%steps, %two) : (!n, !n) -> tensor<i1>
  %negates = tensor.extract %many[] : tensor<i1>
  %result = scf.if %negates -> !x {
    %negated = "ttir.neg"(%doubled) : (!x) -> !x
    scf.yield %negated : !x
  } else {
    scf.yield %doubled : !x
  }
  return %result, %steps : !x, !n
}"""

GLOBAL = """
!t = tensor<3xf32>
ml_program.global private mutable @total(dense<10.0> : !t) : !t
func.func @add(%x: !t) -> !t {
  %old = ml_program.global_load @total : !t
  %new = "ttir.add"(%old, %x) : (!t, !t) -> !t
  ml_program.global_store @total = %new : !t
  return %old : !t
}
func.func @get(%x: !t) -> !t {
  %total = ml_program.global_load @total : !t
  %0 = "ttir.multiply"(%total, %x) : (!t, !t) -> !t
  return %0 : !t
}"""
