tilewright_compiler_sources(External.cpp KernelText.cpp Readability.cpp)
