tilewright_compiler_sources(
  CostModel.cpp
  DeviceSupport.cpp
  IndexSpace.cpp
  MatmulPlan.cpp
  Narrowness.cpp
  TileRead.cpp)
