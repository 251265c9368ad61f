tilewright_compiler_sources(
  EntryPoints.cpp
  Fusion.cpp
  Kernels.cpp
  LinalgToLLVM.cpp
  PackedMatmul.cpp)
