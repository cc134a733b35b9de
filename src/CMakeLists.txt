function(gridcache_library name)
  add_library(${name} SHARED ${ARGN})
  target_include_directories(${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${name} PRIVATE gridcache_uses_fmt Threads::Threads)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition -fno-plt)
  target_link_options(${name} PRIVATE LINKER:-Bsymbolic-functions)
  set_target_properties(${name} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

file(GLOB core_sources CONFIGURE_DEPENDS base/*.cpp numa/*.cpp io/*.cpp config/*.cpp grid/*.cpp)
gridcache_library(gridcache_core ${core_sources})
target_compile_features(gridcache_core PUBLIC cxx_std_20)
target_link_libraries(gridcache_core
  PRIVATE gridcache_uses_netCDF gridcache_uses_hwloc gridcache_uses_yaml-cpp gridcache_uses_Highway)
# Left to itself, the compiler packs the kernels' scalar loads into vectors, which is slower.
set_source_files_properties(grid/kernels.cpp PROPERTIES COMPILE_OPTIONS "-fno-tree-vectorize;-fno-tree-slp-vectorize")
set_target_properties(gridcache_core PROPERTIES EXPORT_NAME core)
add_library(gridcache::core ALIAS gridcache_core)

if(GRIDCACHE_WITH_MPI)
  file(GLOB mpi_sources CONFIGURE_DEPENDS comm/*.cpp grid/distributed/*.cpp)
  gridcache_library(gridcache ${mpi_sources})
  target_link_libraries(gridcache PUBLIC gridcache_core $<BUILD_INTERFACE:MPI::MPI_CXX>)
  add_library(gridcache::gridcache ALIAS gridcache)
endif()

# Both of ASAGI's libraries are the same objects, plus one file that knows whether there is MPI.
file(GLOB asagi_sources CONFIGURE_DEPENDS asagi/*.cpp)
list(FILTER asagi_sources EXCLUDE REGEX "_mpi.cpp$")
add_library(asagi_objects OBJECT ${asagi_sources})
target_include_directories(asagi_objects PRIVATE . asagi/include)
target_compile_definitions(asagi_objects PRIVATE ASAGI_NOMPI)
target_compile_options(asagi_objects PRIVATE -fno-semantic-interposition -fno-plt)
target_link_libraries(asagi_objects PRIVATE gridcache_core gridcache_uses_fmt)
set_target_properties(asagi_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)

function(gridcache_asagi_library name source base)
  gridcache_library(${name} ${source} $<TARGET_OBJECTS:asagi_objects>)
  target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/asagi/include>)
  target_link_libraries(${name} PRIVATE ${base})
  add_library(asagi::${name} ALIAS ${name})
endfunction()

gridcache_asagi_library(asagi_nompi asagi/without_mpi.cpp gridcache_core)
target_compile_definitions(asagi_nompi PUBLIC ASAGI_NOMPI)
if(GRIDCACHE_WITH_MPI)
  gridcache_asagi_library(asagi asagi/with_mpi.cpp gridcache)
  target_link_libraries(asagi PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX>)
endif()

if(GRIDCACHE_BUILD_COMMAND)
  file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
  add_executable(gridcache_command ${command_sources})
  target_include_directories(gridcache_command PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(gridcache_command PRIVATE GRIDCACHE_VERSION="${PROJECT_VERSION}")
  target_link_libraries(gridcache_command PRIVATE gridcache gridcache_uses_fmt gridcache_uses_CLI11 Threads::Threads)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(gridcache_command PROPERTIES
    OUTPUT_NAME gridcache INSTALL_RPATH $ORIGIN/${bin_to_lib} INSTALL_RPATH_USE_LINK_PATH ON)
endif()
