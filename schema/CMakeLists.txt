find_program(FLATC flatc REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)

set(schemas system.fbs program.fbs)
set(headers system_generated.h program_generated.h)
add_custom_command(OUTPUT ${headers}
  COMMAND ${FLATC} --cpp --cpp-std c++17 --scoped-enums --gen-object-api
          --reflect-types -o ${CMAKE_CURRENT_BINARY_DIR} ${schemas}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${schemas})

add_library(TilewrightSchema STATIC
  Chips.cpp Container.cpp KernelApis.cpp Verification.cpp ${headers})
target_link_libraries(TilewrightSchema PRIVATE ${XXHASH_LIBRARY})
