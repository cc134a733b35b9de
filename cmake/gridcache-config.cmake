# Gives gridcache::core, which links no MPI, and unless COMPONENTS names only core, gridcache::gridcache and
# gridcache::fortran (if that was built).
include(CMakeFindDependencyMacro)
include(${CMAKE_CURRENT_LIST_DIR}/gridcache-core.cmake)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/gridcache-mpi.cmake AND NOT gridcache_FIND_COMPONENTS STREQUAL "core")
  find_dependency(MPI)
  include(${CMAKE_CURRENT_LIST_DIR}/gridcache-mpi.cmake)
  set_property(TARGET gridcache::gridcache APPEND PROPERTY INTERFACE_LINK_LIBRARIES
    $<TARGET_NAME_IF_EXISTS:MPI::MPI_CXX> $<TARGET_NAME_IF_EXISTS:MPI::MPI_C> $<TARGET_NAME_IF_EXISTS:MPI::MPI_Fortran>)
  if(TARGET gridcache::fortran)
    set_property(TARGET gridcache::fortran APPEND PROPERTY INTERFACE_LINK_LIBRARIES
      $<TARGET_NAME_IF_EXISTS:MPI::MPI_Fortran>)
  endif()
endif()
