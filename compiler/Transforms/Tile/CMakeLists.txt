tilewright_compiler_sources(
  AssignBuffers.cpp
  AssignDst.cpp
  Block.cpp
  BlockMatmul.cpp
  ProductGuard.cpp
  Synchronize.cpp)
