tilewright_compiler_sources(Definitions.cpp Syntax.cpp Verify.cpp)
