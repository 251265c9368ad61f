tilewright_tablegen(Passes.td "Passes.h.inc -gen-pass-decls -name Metal")

tilewright_compiler_sources(
  Addresses.cpp
  Allocate.cpp
  DescribeInputs.cpp
  Fuse.cpp
  Optimize.cpp
  Place.cpp
  Programs.cpp
  Reshaping.cpp
  Setup.cpp)
