tilewright_compiler_sources(Deallocate.cpp Rewrites.cpp TTIRToTTNN.cpp)
