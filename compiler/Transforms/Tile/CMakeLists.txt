tilewright_compiler_sources(
  AssignBuffers.cpp
  AssignDst.cpp
  Block.cpp
  BlockMatmul.cpp
  Mistakes.cpp
  ProductGuard.cpp
  Synchronize.cpp)
