# Programs on ROCm's header libraries, found and linked as those libraries' manuals say.
cmake_minimum_required(VERSION 3.21)
project(primitives CXX)
set(CMAKE_CXX_STANDARD 17)

find_package(rocprim REQUIRED)
find_package(hipcub REQUIRED)
find_package(rocthrust REQUIRED)

add_executable(with_rocprim with_rocprim.cpp)
target_link_libraries(with_rocprim roc::rocprim_hip)
add_executable(with_hipcub with_hipcub.cpp)
target_link_libraries(with_hipcub hip::hipcub)
add_executable(with_rocthrust with_rocthrust.cpp)
target_link_libraries(with_rocthrust roc::rocthrust)
