tilewright_compiler_sources(
  Driver.cpp Pipelines.cpp Registration.cpp TTNNPipelines.cpp)
