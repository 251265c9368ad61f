tilewright_unit_test(sfpu-test
  ChainTest.cpp ExactTest.cpp FloatTest.cpp Harness.cpp VendorTest.cpp)
