tilewright_compiler_sources(
  Elements.cpp IndexDomain.cpp Indexing.cpp Options.cpp Shapes.cpp
  Spelling.cpp)
