# The same kernels through FindHIP.cmake, as older projects have it.
cmake_minimum_required(VERSION 3.10)
project(older CXX)

list(APPEND CMAKE_MODULE_PATH "$ENV{HIP_PATH}/cmake")
find_package(HIP 5.0 MODULE REQUIRED)

set(HIP_HIPCC_FLAGS "-O1 -fgpu-rdc")
set_source_files_properties(main.cpp triple.cpp PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)
hip_add_library(triple STATIC triple.cpp)
target_compile_definitions(triple PRIVATE FACTOR=3)
hip_add_executable(relocatable main.cpp NVCC_OPTIONS --no-such-option)
target_link_libraries(relocatable triple)

enable_testing()
add_test(NAME relocatable COMMAND relocatable)
