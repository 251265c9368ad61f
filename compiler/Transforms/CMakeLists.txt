tilewright_compiler_sources(
  Addresses.cpp
  Allocate.cpp
  DescribeInputs.cpp
  Device.cpp
  Fuse.cpp
  Hoist.cpp
  Optimize.cpp
  Place.cpp
  RecordSource.cpp
  Reshaping.cpp
  TTNNDeallocate.cpp)

add_subdirectory(Decompose)
