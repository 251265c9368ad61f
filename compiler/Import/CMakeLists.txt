tilewright_compiler_sources(
  Import.cpp
  Names.cpp
  Programs.cpp
  ReaderDialects.cpp
  Remaps.cpp
  Source.cpp
  Upgrade.cpp)
