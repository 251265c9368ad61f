tilewright_compiler_sources(
  Decompose.cpp
  ElementwiseRules.cpp
  GraphBuilder.cpp
  IndexingRules.cpp
  MovementRules.cpp
  NetworkRules.cpp
  WindowRules.cpp)
