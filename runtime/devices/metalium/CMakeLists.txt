# The runtime's half of the back end, which needs nothing of the vendor's.
# scripts/setup-metalium builds the other half, from worker/.
include(Protocol.cmake)
tilewright_metalium_protocol(${CMAKE_CURRENT_BINARY_DIR})
add_custom_target(TilewrightMetaliumProtocol DEPENDS protocol_generated.h)

tilewright_runtime_part(Metalium
  CardLock.cpp Channel.cpp Child.cpp Connection.cpp KernelCache.cpp
  MetaliumDevice.cpp Requests.cpp)
add_dependencies(TilewrightMetalium TilewrightMetaliumProtocol)
