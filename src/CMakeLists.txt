function(gridcache_compile name)
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${name} PRIVATE gridcache_uses_fmt Threads::Threads)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-plt)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endfunction()

function(gridcache_versioned name)
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

function(gridcache_library name)
  add_library(${name} SHARED ${ARGN})
  gridcache_compile(${name})
  gridcache_versioned(${name})
  target_link_libraries(${name} PRIVATE gridcache_base)
  target_link_options(${name} PRIVATE
    LINKER:-Bsymbolic-functions LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
endfunction()

# It keeps no state, so each library and program that needs it has a copy of its own.
file(GLOB base_sources CONFIGURE_DEPENDS base/*.cpp)
add_library(gridcache_base STATIC ${base_sources})
gridcache_compile(gridcache_base)
target_link_libraries(gridcache_base PRIVATE gridcache_uses_Highway)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS numa/*.cpp model/*.cpp io/*.cpp config/*.cpp grid/*.cpp)
list(FILTER core_sources EXCLUDE REGEX "/grid/distributed/")
gridcache_library(gridcache_core ${core_sources} bindings/c_api.cpp)
target_compile_features(gridcache_core PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_20>)  # C projects have no C++
target_compile_definitions(gridcache_core PRIVATE GRIDCACHE_NO_MPI)
set_source_files_properties(numa/published_store.cpp PROPERTIES COMPILE_DEFINITIONS GRIDCACHE_VERSION="${PROJECT_VERSION}")
target_link_options(gridcache_core PRIVATE LINKER:-z,nodelete)  # background threads may outlive a dlclose
target_link_libraries(gridcache_core PRIVATE gridcache_uses_netCDF gridcache_uses_hwloc gridcache_uses_yaml-cpp
  gridcache_uses_Highway gridcache_uses_nlohmann-json ${CMAKE_DL_LIBS})
if(gridcache_has_libdeflate)
  target_link_libraries(gridcache_core PRIVATE gridcache_uses_libdeflate gridcache_uses_zlib)
  set_source_files_properties(io/netcdf/inflating.cpp PROPERTIES COMPILE_DEFINITIONS GRIDCACHE_HAS_LIBDEFLATE)
endif()
if(gridcache_has_udunits)
  target_link_libraries(gridcache_core PRIVATE gridcache_uses_UDUNITS)
  set_source_files_properties(model/udunits.cpp PROPERTIES COMPILE_DEFINITIONS GRIDCACHE_HAS_UDUNITS)
endif()
# Processors that have SSSE3 but not SSE4 get the scalar passes, which saves a fifth of the time to compile them.
set_source_files_properties(grid/lookup/locating_pass.cpp grid/lookup/evaluating_pass.cpp
  PROPERTIES COMPILE_DEFINITIONS HWY_DISABLED_TARGETS=HWY_SSSE3)
# Left to itself, the compiler packs scalar loads and addresses into vectors, which is up to four times slower.
set_source_files_properties(grid/lookup/locating_pass.cpp grid/lookup/evaluating_pass.cpp grid/lookup/point_driver.cpp
  PROPERTIES COMPILE_OPTIONS "-fno-tree-vectorize;-fno-tree-slp-vectorize" SKIP_PRECOMPILE_HEADERS ON)
if(GRIDCACHE_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # With the checks inline, these three would take longer to compile than all others.
  set_property(SOURCE grid/lookup/locating_pass.cpp grid/lookup/evaluating_pass.cpp grid/lookup/point_driver.cpp
    APPEND PROPERTY COMPILE_OPTIONS --param=asan-instrumentation-with-call-threshold=0 -fira-region=one)
endif()
set_target_properties(gridcache_core PROPERTIES EXPORT_NAME core)
add_library(gridcache::core ALIAS gridcache_core)

if(GRIDCACHE_WITH_MPI)
  file(GLOB_RECURSE mpi_sources CONFIGURE_DEPENDS comm/*.cpp grid/distributed/*.cpp)
  gridcache_library(gridcache ${mpi_sources} bindings/c_api_mpi.cpp bindings/fortran_api.cpp bindings/mpi_finalize.cpp)
  target_link_libraries(gridcache PUBLIC gridcache_core $<BUILD_INTERFACE:MPI::MPI_CXX> PRIVATE ${CMAKE_DL_LIBS})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ../config/scatter.txt)
  file(READ ../config/scatter.txt scatter_table)
  file(CONFIGURE OUTPUT built_in_scatter_table.hpp @ONLY
    CONTENT "#pragma once\ninline constexpr const char* kBuiltInScatterTable = R\"(@scatter_table@)\";\n")
  target_include_directories(gridcache PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  add_library(gridcache::gridcache ALIAS gridcache)
endif()

if(GRIDCACHE_WITH_FORTRAN)
  add_library(gridcache_fortran SHARED bindings/gridcache_c.f90 bindings/gridcache.f90)
  gridcache_versioned(gridcache_fortran)
  target_compile_options(gridcache_fortran PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-fno-semantic-interposition -fno-plt -finline-limit=300>)
  set_target_properties(gridcache_fortran PROPERTIES
    EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules LINKER_LANGUAGE Fortran)
  target_include_directories(gridcache_fortran PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/modules>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/gridcache/fortran>)
  target_link_libraries(gridcache_fortran PRIVATE gridcache PUBLIC $<BUILD_INTERFACE:MPI::MPI_Fortran>)
  add_library(gridcache::fortran ALIAS gridcache_fortran)
endif()

# Both of ASAGI's libraries are the same objects, plus one file that knows whether there is MPI.
file(GLOB asagi_sources CONFIGURE_DEPENDS asagi/*.cpp)
list(FILTER asagi_sources EXCLUDE REGEX "_mpi.cpp$")
add_library(asagi_objects OBJECT ${asagi_sources})
gridcache_compile(asagi_objects)
target_include_directories(asagi_objects PRIVATE asagi/include)
target_compile_definitions(asagi_objects PRIVATE ASAGI_NOMPI)

function(gridcache_asagi_library name base)
  gridcache_library(${name} ${ARGN} $<TARGET_OBJECTS:asagi_objects>)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/asagi/include>)
  target_link_libraries(${name} PRIVATE ${base})
  add_library(asagi::${name} ALIAS ${name})
endfunction()

gridcache_asagi_library(asagi_nompi gridcache_core asagi/without_mpi.cpp)
target_compile_definitions(asagi_nompi PUBLIC ASAGI_NOMPI)
if(GRIDCACHE_WITH_MPI)
  gridcache_asagi_library(asagi gridcache asagi/with_mpi.cpp bindings/mpi_finalize.cpp)
  target_link_libraries(asagi PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX>)
endif()

if(GRIDCACHE_BUILD_COMMAND)
  # Apart, so that the fuzzer can link it.
  file(GLOB point_text_sources CONFIGURE_DEPENDS cli/points/*.cpp)
  add_library(gridcache_point_text STATIC ${point_text_sources})
  gridcache_compile(gridcache_point_text)
  target_link_libraries(gridcache_point_text PUBLIC gridcache_core gridcache_base)

  file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
  add_executable(gridcache_command ${command_sources})
  target_include_directories(gridcache_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  set_source_files_properties(cli/main.cpp PROPERTIES COMPILE_DEFINITIONS GRIDCACHE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(gridcache_command PRIVATE gridcache gridcache_point_text gridcache_uses_fmt
    gridcache_uses_CLI11 Threads::Threads gridcache_uses_Cairo gridcache_uses_nlohmann-json)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(gridcache_command PROPERTIES
    OUTPUT_NAME gridcache INSTALL_RPATH $ORIGIN/${bin_to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
endif()
