cmake_minimum_required(VERSION 3.20)
project(example LANGUAGES C)

add_subdirectory(.. ventral)

foreach(program main tests)
  add_executable(${program} ${program}.c $<$<BOOL:${CMAKE_CROSSCOMPILING}>:startup.c>)
  target_compile_options(${program} PRIVATE -Os -Wall -Wextra -Werror)
  target_link_libraries(${program} PRIVATE ventral::ventral)
endforeach()
# Where the assembler finds the model that main.c includes.
target_compile_options(main PRIVATE -Wa,-I${CMAKE_CURRENT_SOURCE_DIR}/../..)
