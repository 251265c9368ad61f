tilewright_compiler_sources(
  Access.cpp
  DeviceOps.cpp
  IndexDomain.cpp
  MatmulPlan.cpp
  SlotSchedule.cpp
  TileProgram.cpp
  TileRead.cpp)
