tilewright_compiler_sources(Dylib.cpp Linker.cpp)
