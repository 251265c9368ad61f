target_sources(TilewrightRuntime PRIVATE Estimate.cpp Network.cpp)
