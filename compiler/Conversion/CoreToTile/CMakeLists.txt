tilewright_compiler_sources(CoreToTile.cpp LoopNest.cpp Shards.cpp)
