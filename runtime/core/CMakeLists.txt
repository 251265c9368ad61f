target_sources(TilewrightRuntime PRIVATE Files.cpp Process.cpp Status.cpp)
