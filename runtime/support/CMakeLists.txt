tilewright_runtime_part(Support
  FileCache.cpp Files.cpp Paths.cpp Process.cpp SharedBytes.cpp Status.cpp
  Text.cpp WorkerPool.cpp)
