target_sources(TilewrightRuntime PRIVATE Status.cpp)
