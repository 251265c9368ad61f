set(parts TilewrightSchema TilewrightSupport TilewrightTensor TilewrightBinary
          TilewrightExecution TilewrightCheck)
foreach(part IN LISTS parts)
  target_compile_options(${part} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_custom_target(fuzzers)
foreach(name FuzzBinary FuzzTensorFiles)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} PRIVATE ${parts})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/fuzz)
  add_dependencies(fuzzers ${name})
endforeach()
