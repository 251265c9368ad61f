// RUN: ttmlir-opt --ttir-cpu-hoist-transform=hoist-ops=add_op1,tanh %s | FileCheck %s
// RUN: ttmlir-opt --ttir-cpu-hoist-transform=hoist-ops=absent %s 2>&1 | FileCheck %s --check-prefix=ABSENT

// ABSENT: warning: hoist-ops names 'absent', which is no op or location in the model

!t = tensor<4x4xf32>

// CHECK-LABEL: func.func @by_location
// CHECK-SAME:    (%[[X:.+]]: tensor<4x4xf32>, %[[Y:.+]]: tensor<4x4xf32>)
// CHECK-NEXT:    %[[OUT:.+]] = tensor.empty()
// CHECK-NEXT:    call @[[ADD:hoisted_ttir.add_4x4xf32_4x4xf32_4x4xf32_func]](%[[X]], %[[Y]], %[[OUT]]) {ttir.source_ops = ["ttir.add"]}
func.func @by_location(%x: !t, %y: !t) -> !t {
  %0 = ttir.add %x, %y : !t loc("add_op1")
  return %0 : !t
}

// CHECK-LABEL: func.func @equal_ops_share_a_function
// CHECK:         call @[[ADD]](
func.func @equal_ops_share_a_function(%x: !t, %y: !t) -> !t {
  %0 = ttir.add %y, %x {should_hoist} : !t
  return %0 : !t
}

// CHECK-LABEL: func.func @other_attributes_do_not
// CHECK:         call @hoisted_ttir.sum_4x4xf32_4xf32_func(
// CHECK:         call @hoisted_ttir.sum_4x4xf32_4xf32_func_1(
func.func @other_attributes_do_not(%x: !t) -> (tensor<4xf32>, tensor<4xf32>) {
  %0 = ttir.sum %x {dim_arg = [0], should_hoist} : (!t) -> tensor<4xf32>
  %1 = ttir.sum %x {dim_arg = [1], should_hoist} : (!t) -> tensor<4xf32>
  return %0, %1 : tensor<4xf32>, tensor<4xf32>
}

// The last op cannot join the first two, since the device comes between them.
// CHECK-LABEL: func.func @neighbours_stay_together
// CHECK:         %[[BOTH:.+]]:2 = call {{.*}} {ttir.source_ops = ["ttir.exp", "ttir.tanh"]}
// CHECK-NEXT:    %[[NEG:.+]] = ttir.neg %[[BOTH]]#1
// CHECK:         call {{.*}}(%[[BOTH]]#0, %[[NEG]], {{.*}} {ttir.source_ops = ["ttir.div"]}
func.func @neighbours_stay_together(%x: !t) -> !t {
  %0 = ttir.exp %x {should_hoist} : !t
  %1 = ttir.tanh %0 : !t
  %2 = ttir.neg %1 : !t
  %3 = ttir.div %0, %2 {should_hoist} : !t
  return %3 : !t
}

// CHECK:      module @cpu_module attributes {ttir.cpu_module} {
// CHECK-NEXT:   func.func @[[ADD]]({{.*}} attributes {arg_ranks = [2, 2, 2, 2]}
// CHECK-NEXT:     ttir.add %{{.*}}, %{{[^ ]*}} : tensor<4x4xf32>
// CHECK:      func.func private @[[ADD]](
