tilewright_unit_test(simulator-test
  CompileTest.cpp
  ComputeFaultsTest.cpp
  DataMovementTest.cpp
  HandshakesTest.cpp
  MatrixUnitTest.cpp
  MovementFaultsTest.cpp
  RecipesTest.cpp
  Rig.cpp
  VectorsTest.cpp)
target_precompile_headers(simulator-test PRIVATE Rig.h)
add_subdirectory(sfpu)
