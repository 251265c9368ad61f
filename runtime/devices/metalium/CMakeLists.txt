# The runtime's half of the back end, which needs nothing of the vendor's.
# scripts/setup-metalium builds the other half, from worker/.
include(Protocol.cmake)
tilewright_metalium_protocol(${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(TilewrightMetaliumProtocol DEPENDS protocol_generated.h)
add_dependencies(TilewrightRuntime TilewrightMetaliumProtocol)

target_sources(TilewrightRuntime PRIVATE
  CardLock.cpp Channel.cpp Child.cpp KernelCache.cpp MetaliumDevice.cpp
  Requests.cpp Session.cpp)
target_link_libraries(TilewrightRuntime PRIVATE ${XXHASH_LIBRARY})
