tilewright_runtime_part(Profile Export.cpp Profile.cpp)
tilewright_embed(TilewrightProfile report.html report.js)
target_link_libraries(TilewrightProfile PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(TilewrightProfile PRIVATE -O0)
