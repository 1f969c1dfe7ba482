# The same kernels through FindHIP.cmake, as older projects have it.
cmake_minimum_required(VERSION 3.10)
project(older CXX)

list(APPEND CMAKE_MODULE_PATH "$ENV{HIP_PATH}/cmake")
find_package(HIP 5.0 MODULE REQUIRED)
find_package(hiprtc 5.0 REQUIRED)

# What projects take for granted once they have found AMD's HIP.
foreach(name hip_VERSION_MAJOR GPU_TARGETS GPU_BUILD_TARGETS HIP_LIBRARY)
  if(NOT ${name})
    message(SEND_ERROR "${name} is not set")
  endif()
endforeach()
foreach(file "${ROCM_PATH}/.info/version" "${HIP_LIB_INSTALL_DIR}/libamdhip64.so" "${HIP_CLANG_PATH}/clang++")
  if(NOT EXISTS "${file}")
    message(SEND_ERROR "${file} is missing")
  endif()
endforeach()

set(HIP_HIPCC_FLAGS "-O1 -fgpu-rdc")
set_source_files_properties(main.cpp triple.cpp PROPERTIES HIP_SOURCE_PROPERTY_FORMAT 1)
hip_prepare_target_commands(triple OBJ objects others triple.cpp)
hip_add_library(triple STATIC ${objects} ${others})
target_compile_definitions(triple PRIVATE FACTOR=3)
hip_add_executable(relocatable main.cpp NVCC_OPTIONS --no-such-option)
target_link_libraries(relocatable triple Threads::Threads hsa-runtime64::hsa-runtime64)

enable_testing()
add_test(NAME relocatable COMMAND relocatable)
