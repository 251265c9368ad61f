# The programs behind `--device metalium`. scripts/setup-metalium builds this as
# a project of its own, against the conda environment METALIUM_CONDA.
cmake_minimum_required(VERSION 3.25)
project(TilewrightMetalium LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../../../..)
set(backend ${root}/runtime/devices/metalium)

# The time goes to the vendor's libraries, so optimising only slows the build.
add_compile_options(-Wall -Wextra -Wno-unused-parameter)
include_directories(${root})
include_directories(SYSTEM ${PROJECT_BINARY_DIR})

find_package(GTest REQUIRED)
find_package(Threads REQUIRED)
find_library(NNG_LIBRARY nng REQUIRED)
find_path(FLATBUFFERS_INCLUDE flatbuffers/flatbuffers.h REQUIRED)
add_subdirectory(${root}/schema schema EXCLUDE_FROM_ALL)

# conda has another release of FlatBuffers, which must not hide the system's.
file(CREATE_LINK ${FLATBUFFERS_INCLUDE}/flatbuffers
     ${PROJECT_BINARY_DIR}/flatbuffers SYMBOLIC)

include(${backend}/Protocol.cmake)
tilewright_metalium_protocol(${PROJECT_BINARY_DIR}/runtime/devices/metalium)
add_library(Channel STATIC ${backend}/Channel.cpp
            ${PROJECT_BINARY_DIR}/runtime/devices/metalium/protocol_generated.h)
target_link_libraries(Channel PUBLIC TilewrightSchema Threads::Threads)

add_library(Worker STATIC Config.cpp Memory.cpp Program.cpp)
target_compile_definitions(Worker PUBLIC FMT_HEADER_ONLY=1 SPDLOG_FMT_EXTERNAL)
target_include_directories(Worker SYSTEM PUBLIC include
  ${METALIUM_CONDA}/include ${METALIUM_CONDA}/include/metalium-thirdparty)
target_link_libraries(Worker PUBLIC Channel
  ${METALIUM_CONDA}/lib/libtt_metal.so ${METALIUM_CONDA}/lib/libdevice.so)
# Those need conda's newer libstdc++, which the run path supplies.
target_link_options(Worker PUBLIC LINKER:--allow-shlib-undefined)

add_executable(tilewright-metalium-worker Main.cpp)
target_link_libraries(tilewright-metalium-worker PRIVATE Worker)

add_executable(tilewright-metalium-test ${root}/test/runtime/devices/metalium/ConfigTest.cpp)
target_link_libraries(tilewright-metalium-test PRIVATE Worker GTest::gtest_main)

add_custom_command(OUTPUT messages_generated.h
  COMMAND ${FLATC} --cpp --scoped-enums --gen-object-api ${backend}/ttsim/messages.fbs
  DEPENDS ${backend}/ttsim/messages.fbs)
add_executable(tilewright-ttsim-bridge
  ${backend}/ttsim/Bridge.cpp ${backend}/ttsim/Chip.cpp messages_generated.h)
target_compile_options(tilewright-ttsim-bridge PRIVATE -O1)
target_link_libraries(tilewright-ttsim-bridge
  PRIVATE Channel ${NNG_LIBRARY} ${CMAKE_DL_LIBS})
