tilewright_compiler_sources(Calls.cpp TTNNToPython.cpp)
tilewright_embed(TilewrightCompiler Prelude.py.in)
