tilewright_compiler_sources(
  Remap.cpp
  Scalars.cpp
  Sequential.cpp
  CoreToLinalg.cpp)
