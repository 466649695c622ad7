cmake_minimum_required(VERSION 3.19)
project(stacks C)
find_package(perfsift 0.1 REQUIRED)

add_executable(stacks stacks.c)
target_link_libraries(stacks PRIVATE perfsift::perfsift)

add_executable(stacks-static stacks.c)
target_link_libraries(stacks-static PRIVATE perfsift::static)
