tilewright_unit_test(core-test
  BinaryTest.cpp ComparisonTest.cpp LoadedProgramTest.cpp Support.cpp
  SystemTest.cpp TransferTest.cpp)
target_precompile_headers(core-test PRIVATE Support.h)
target_link_libraries(core-test PRIVATE ${XXHASH_LIBRARY})
