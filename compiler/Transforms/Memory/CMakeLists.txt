tilewright_compiler_sources(
  ChooseLayouts.cpp
  Deallocate.cpp
  InsertTransfers.cpp
  PlaceBuffers.cpp
  UpdateInPlace.cpp
  VerifyMemory.cpp)
