// RUN: ttmlir-opt %s --split-input-file --verify-diagnostics | FileCheck %s

!t = tensor<4xf32>
ml_program.global private mutable @total(dense<0.0> : !t) : !t
ml_program.global private @step(dense<2.0> : !t) : !t

// CHECK-LABEL: func.func @add
// CHECK-SAME:    %arg0: tensor<4xf32> {ttir.global = @total}
// CHECK-SAME:    {ttir.updates = 0 : i32}
// CHECK-NEXT:    %[[STEP:.+]] = ttir.constant
// CHECK-NEXT:    %[[SUM:.+]] = ttir.add %arg0, %[[STEP]]
// CHECK-NEXT:    return %[[SUM]], %[[SUM]]
func.func @add() -> !t {
  %total = ml_program.global_load @total : !t
  %step = ml_program.global_load_const @step : !t
  %sum = ttir.add %total, %step : !t
  ml_program.global_store @total = %sum : !t
  %again = ml_program.global_load @total : !t
  return %again : !t
}

// -----

!t = tensor<4xf32>
ml_program.global private mutable @total(dense<0.0> : !t) : !t

func.func @store_in_a_branch(%c: tensor<i1>, %x: !t) {
  %holds = tensor.extract %c[] : tensor<i1>
  scf.if %holds {
    // expected-error @+1 {{cannot be in a loop or a branch}}
    ml_program.global_store @total = %x : !t
  }
  return
}

// -----

!t = tensor<4xf32>

func.func @scalar_condition(%x: !t) -> !t {
  %holds = arith.constant true
  // expected-error @+1 {{needs its condition from a tensor<i1>}}
  %0 = scf.if %holds -> !t {
    %1 = ttir.exp %x : !t
    scf.yield %1 : !t
  } else {
    scf.yield %x : !t
  }
  return %0 : !t
}

// -----

!c = tensor<1x1x4x2xf32>
!t = tensor<1x1x1x2xf32>
!i = tensor<1xi32>

func.func @either_cache(%a: !c, %b: !c, %t: !t, %i: !i, %flag: tensor<i1>) {
  %holds = tensor.extract %flag[] : tensor<i1>
  %c = scf.if %holds -> !c {
    scf.yield %a : !c
  } else {
    scf.yield %b : !c
  }
  // expected-error @+1 {{chooses among several}}
  %0 = ttir.update_cache %c, %t, %i {batch_offset = 0} : (!c, !t, !i) -> !c
  return
}

// -----

!c = tensor<1x1x4x2xf32>
!t = tensor<1x1x1x2xf32>
!i = tensor<1xi32>
ml_program.global private mutable @keys(dense<0.0> : !c) : !c

func.func @never_stored(%t: !t, %i: !i) -> !c {
  // expected-error @+1 {{store the cache after its last update}}
  %c = ml_program.global_load @keys : !c
  %0 = ttir.update_cache %c, %t, %i {batch_offset = 0} : (!c, !t, !i) -> !c
  return %0 : !c
}
