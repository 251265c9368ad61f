tilewright_unit_test(CoreTests
  BinaryTest.cpp ComparisonTest.cpp ExecutorTest.cpp Support.cpp SystemTest.cpp
  TransferTest.cpp)
target_precompile_headers(CoreTests PRIVATE Support.h)
target_link_libraries(CoreTests PRIVATE ${XXHASH_LIBRARY})
