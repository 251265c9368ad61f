tilewright_unit_test(runtime-test
  Support.cpp binary/BinaryTest.cpp check/ComparisonTest.cpp
  execution/LoadedProgramTest.cpp execution/SessionTest.cpp
  execution/TransferTest.cpp support/SystemTest.cpp)
target_link_libraries(runtime-test PRIVATE ${XXHASH_LIBRARY})

add_subdirectory(devices/metalium)
add_subdirectory(devices/simulator)
