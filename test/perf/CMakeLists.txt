tilewright_unit_test(perf-test EstimateTest.cpp)
