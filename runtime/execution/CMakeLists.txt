tilewright_runtime_part(Execution
  BlockFloat.cpp Buffers.cpp CpuLibrary.cpp Dispatch.cpp Dram.cpp
  Interpreter.cpp KernelFiles.cpp Lifetimes.cpp LoadedProgram.cpp Run.cpp
  Session.cpp SessionTensor.cpp Transfer.cpp)
