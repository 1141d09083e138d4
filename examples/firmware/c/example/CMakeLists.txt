cmake_minimum_required(VERSION 3.20)
project(example LANGUAGES C)

add_subdirectory(.. ventral)

foreach(program main tests)
  add_executable(${program} ${program}.c $<$<BOOL:${CMAKE_CROSSCOMPILING}>:startup.c>)
  target_compile_options(${program} PRIVATE -Os -Wall -Wextra -Werror)
  target_link_libraries(${program} PRIVATE ventral::ventral)
endforeach()
