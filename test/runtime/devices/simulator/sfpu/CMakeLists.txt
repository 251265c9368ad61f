tilewright_unit_test(sfpu-test
  ExactTest.cpp FloatTest.cpp Harness.cpp VendorTest.cpp)
