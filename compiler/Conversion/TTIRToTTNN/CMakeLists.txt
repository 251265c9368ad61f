tilewright_compiler_sources(Rewrites.cpp TTIRToTTNN.cpp)
