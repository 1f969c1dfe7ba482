cmake_minimum_required(VERSION 3.21)
project(consumer C CXX ${MORE_LANGUAGES})

find_package(hip 5.5 REQUIRED)
enable_language(HIP)

add_executable(host host.c)
target_link_libraries(host hip::host)

add_executable(kernel kernel.hip)

# The older way, for a project whose C++ compiler is clang.
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  configure_file(kernel.hip kernel.cpp COPYONLY)
  add_executable(kernel_cxx kernel.cpp)
  target_include_directories(kernel_cxx PRIVATE .)
  target_link_libraries(kernel_cxx hip::device)
endif()
