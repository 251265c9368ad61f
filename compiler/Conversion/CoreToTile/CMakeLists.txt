tilewright_compiler_sources(
  AttentionNest.cpp
  CoreToTile.cpp
  LoopNest.cpp
  Shards.cpp
  SpaceWriter.cpp)
