cmake_minimum_required(VERSION 3.25)
project(Embed CXX)

find_package(Tilewright 0.1 REQUIRED)

add_executable(embed embed.cpp)
target_link_libraries(embed PRIVATE Tilewright::Runtime)
