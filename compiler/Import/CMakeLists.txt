tilewright_compiler_sources(
  Import.cpp
  Names.cpp
  Programs.cpp
  ReaderDialects.cpp
  Source.cpp
  Upgrade.cpp)
