cmake_minimum_required(VERSION 3.25)
project(Api CXX)

# The first release, for which every later one must stand in.
find_package(Tilewright 0.1 REQUIRED)
find_package(GTest REQUIRED)

add_executable(api ApiTest.cpp)
target_link_libraries(api PRIVATE Tilewright::Runtime GTest::gtest_main)
