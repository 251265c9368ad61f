tilewright_compiler_sources(
  BFloats.cpp
  EntryPoints.cpp
  Fusion.cpp
  Kernels.cpp
  LinalgToLLVM.cpp
  PackedMatmul.cpp)
