cmake_minimum_required(VERSION 4.4)
project(gridcache VERSION 0.2.0 LANGUAGES C CXX
  DESCRIPTION "Distributed, NUMA-aware lookups in large netCDF grids")

option(GRIDCACHE_WITH_MPI "Build the libraries that use MPI; off leaves the core" ON)
option(GRIDCACHE_BUILD_COMMAND "Build the gridcache command and the examples" ${PROJECT_IS_TOP_LEVEL})
option(GRIDCACHE_BUILD_TESTS "Build the tests and benchmarks" OFF)
option(GRIDCACHE_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
option(GRIDCACHE_PRECOMPILE_HEADERS "Build faster, at the risk of overlooking a missing #include" OFF)
set(GRIDCACHE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined or thread")

# The Fortran module is built if there is a compiler; inside another project, if that has enabled Fortran.
if(PROJECT_IS_TOP_LEVEL)
  include(CheckLanguage)
  check_language(Fortran)
endif()
include(CMakeDependentOption)
cmake_dependent_option(GRIDCACHE_WITH_FORTRAN "Build the Fortran module" ON
  "GRIDCACHE_WITH_MPI;CMAKE_Fortran_COMPILER" OFF)
if(GRIDCACHE_WITH_FORTRAN)
  enable_language(Fortran)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "gridcache needs GCC 16, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# Exact IEEE arithmetic, whatever a parent project or a vendor's defaults ask for. No fused multiply-add either, so that a
# result has the same bits on every path and processor.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,IntelLLVM>:-fp-model=precise>)
add_link_options($<$<LINK_LANGUAGE:CXX>:-fno-fast-math>)
set(flags -fno-fast-math -ffp-contract=off -Wall -Wextra -Wpedantic -Wshadow -Werror=switch -Wno-missing-field-initializers)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${flags}>" $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall>
  $<$<BOOL:${GRIDCACHE_WARNINGS_AS_ERRORS}>:-Werror>)

if(GRIDCACHE_SANITIZE)
  add_compile_options(-fsanitize=${GRIDCACHE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${GRIDCACHE_SANITIZE})
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
add_subdirectory(src)
include(cmake/Install.cmake)

if(GRIDCACHE_BUILD_COMMAND OR GRIDCACHE_BUILD_TESTS)
  add_subdirectory(examples)
endif()
if(GRIDCACHE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(perf)
endif()
if(GRIDCACHE_PRECOMPILE_HEADERS)
  include(cmake/PrecompiledHeaders.cmake)
endif()
