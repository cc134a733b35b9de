# A user's project, which builds the examples: against an installation, or from the git repository GRIDCACHE_URL.
cmake_minimum_required(VERSION 4.4)
project(user C CXX Fortran)

if(GRIDCACHE_URL)
  include(FetchContent)
  FetchContent_Declare(gridcache GIT_REPOSITORY ${GRIDCACHE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(gridcache)
else()
  find_package(gridcache 0.1 REQUIRED)
endif()

add_executable(stations ../../examples/stations.cpp)
target_link_libraries(stations PRIVATE gridcache::gridcache)
add_executable(client_c ../../examples/client.c)
target_link_libraries(client_c PRIVATE gridcache::gridcache)
add_executable(client_fortran ../../examples/client.f90)
target_link_libraries(client_fortran PRIVATE gridcache::fortran)
