add_executable(fit-cost-model cost_model/Fit.cpp cost_model/Published.cpp
               cost_model/VendorMatmul.cpp)
target_link_libraries(fit-cost-model PRIVATE TilewrightRuntime)
set_target_properties(fit-cost-model PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
