# The extension module, which is also the PJRT plugin. It is a project of its own, built against an installed
# runtime, because pip decides which Python it is for.
cmake_minimum_required(VERSION 3.25)
project(TilewrightPython CXX)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)
find_package(Tilewright REQUIRED)

pybind11_add_module(_native NO_EXTRAS Native.cpp
  pjrt/Buffers.cpp pjrt/Client.cpp pjrt/Executables.cpp pjrt/Plugin.cpp)
target_link_libraries(_native PRIVATE Tilewright::Runtime)
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
# Unlike a RUNPATH, an RPATH lets a conda Python supply its own, newer libstdc++.
# If ours loaded the system's first, `import torch` would fail there.
target_link_options(_native PRIVATE LINKER:--disable-new-dtags)
install(TARGETS _native DESTINATION .)
