# Parsing the standard library takes half of the time to compile most files, and more of the time to lint them.
set(common_headers <algorithm> <array> <atomic> <chrono> <cmath> <filesystem> <fstream> <functional> <map> <memory>
  <mutex> <numeric> <optional> <random> <ranges> <span> <string> <thread> <vector>)
foreach(target gridcache_core gridcache gridcache_command gridcache_point_text)
  if(TARGET ${target})
    target_precompile_headers(${target} PRIVATE ${common_headers} <fmt/format.h>)
  endif()
endforeach()
foreach(target test_support core_tests mpi_tests)
  if(TARGET ${target})
    target_precompile_headers(${target} PRIVATE ${common_headers} <gmock/gmock.h>)
  endif()
endforeach()
