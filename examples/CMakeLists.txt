add_executable(make_ocean make_ocean.cpp)
target_link_libraries(make_ocean PRIVATE gridcache_uses_netCDF)

add_executable(stations stations.cpp)
target_link_libraries(stations PRIVATE gridcache::gridcache)
