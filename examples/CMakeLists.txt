add_executable(make_ocean make_ocean.cpp)
target_link_libraries(make_ocean PRIVATE gridcache_uses_netCDF)

add_executable(stations stations.cpp)
target_link_libraries(stations PRIVATE gridcache::gridcache)

add_executable(tsunami tsunami.cpp)
target_link_libraries(tsunami PRIVATE gridcache::gridcache)

add_executable(client_c client.c)
target_link_libraries(client_c PRIVATE gridcache::gridcache)

if(GRIDCACHE_WITH_FORTRAN)
  add_executable(client_fortran client.f90)
  target_link_libraries(client_fortran PRIVATE gridcache::fortran)
endif()
