// sqrt(|x| + 1) by Newton's method, in a loop that ends when it has converged.
//
//   ttrt run examples/loop.mlir

!t = tensor<8x64xf32>
!n = tensor<f32>

// The steps taken in all calls so far.
ml_program.global private mutable @steps(dense<0.0> : !n) : !n

func.func @roots(%x: !t, %invert: tensor<i1>) -> (!t, !n) {
  %one = ttir.constant {value = dense<1.0> : !n} : () -> !n
  %half = ttir.constant {value = dense<0.5> : !n} : () -> !n
  %enough = ttir.constant {value = dense<1.0e-6> : !n} : () -> !n
  %size = ttir.abs %x : !t
  %a = ttir.add %size, %one : (!t, !n) -> !t
  %before = ml_program.global_load @steps : !n

  %root, %after = scf.while (%guess = %a, %count = %before) : (!t, !n) -> (!t, !n) {
    %other = ttir.div %a, %guess : !t
    %ratio = ttir.div %guess, %other : !t
    %worst = ttir.max %ratio : (!t) -> !n
    %error = ttir.subtract %worst, %one : !n
    %far = ttir.gt %error, %enough : (!n, !n) -> tensor<i1>
    %again = tensor.extract %far[] : tensor<i1>
    scf.condition(%again) %guess, %count : !t, !n
  } do {
  ^step(%guess: !t, %count: !n):
    %other = ttir.div %a, %guess : !t
    %sum = ttir.add %guess, %other : !t
    %mean = ttir.multiply %sum, %half : (!t, !n) -> !t
    %next = ttir.add %count, %one : !n
    scf.yield %mean, %next : !t, !n
  }
  ml_program.global_store @steps = %after : !n

  %inverts = tensor.extract %invert[] : tensor<i1>
  %y = scf.if %inverts -> !t {
    %inverse = ttir.reciprocal %root : !t
    scf.yield %inverse : !t
  } else {
    scf.yield %root : !t
  }
  return %y, %after : !t, !n
}
