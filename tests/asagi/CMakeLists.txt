# A client's own project, which tests/programs/test_asagi.py builds against an installation.
cmake_minimum_required(VERSION 3.16)
project(seissol CXX)
set(CMAKE_CXX_STANDARD 11)
find_package(asagi REQUIRED)
find_package(OpenMP REQUIRED)
add_executable(seissol seissol.cpp)
target_link_libraries(seissol PRIVATE asagi::asagi-shared OpenMP::OpenMP_CXX)
