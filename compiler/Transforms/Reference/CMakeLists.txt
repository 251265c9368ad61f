tilewright_compiler_sources(Bounds.cpp ErrorModel.cpp Reference.cpp Term.cpp)
