find_package(GTest REQUIRED)
find_program(GRIDCACHE_PYTHON python3 PATHS /usr/bin NO_DEFAULT_PATH DOC "A Python that has netCDF4")
option(GRIDCACHE_TEST_HOSTS "Run tests on several hosts of this machine, which needs namespaces" ON)

add_library(test_support STATIC support/every_driver.cpp support/every_path.cpp support/files.cpp support/model.cpp
  support/model_file.cpp support/model_reference.cpp)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_support
  PUBLIC gridcache::core gridcache_base GTest::gmock gridcache_uses_nlohmann-json gridcache_uses_netCDF gridcache_uses_fmt gridcache_uses_Highway)

file(GLOB core_tests CONFIGURE_DEPENDS core/*.cpp)
add_executable(core_tests ${core_tests})
target_link_libraries(core_tests PRIVATE test_support GTest::gtest_main)

file(GLOB mpi_tests CONFIGURE_DEPENDS mpi/*.cpp)
add_library(test_world OBJECT support/world.cpp)
target_link_libraries(test_world PUBLIC test_support gridcache::gridcache)
add_executable(mpi_tests ${mpi_tests} support/transfer_watch.cpp)
set_target_properties(mpi_tests PROPERTIES ENABLE_EXPORTS ON)  # so that the libraries call its MPI_Get
target_link_libraries(mpi_tests PRIVATE test_world)
add_executable(stress stress/stress.cpp)
target_link_libraries(stress PRIVATE test_world)

add_library(fuzzed_parsers OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzzed_parsers PUBLIC test_support gridcache::gridcache gridcache_point_text)
add_executable(fuzz_replay fuzz/replay.cpp)
target_link_libraries(fuzz_replay PRIVATE fuzzed_parsers)
add_executable(fuzzer EXCLUDE_FROM_ALL fuzz/fuzzer.cpp)  # needs Clang
target_link_libraries(fuzzer PRIVATE fuzzed_parsers -fsanitize=fuzzer)

# Each public header compiles alone.
file(GLOB headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/gridcache/*.hpp)
add_library(headers_alone OBJECT)
target_link_libraries(headers_alone PRIVATE gridcache::gridcache)
foreach(header IN LISTS headers)
  file(CONFIGURE OUTPUT ${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(headers_alone PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp)
endforeach()

set(launcher_environment OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)

set(seconds_allowed 200)
set(stress_seconds 120)
if(GRIDCACHE_SANITIZE)
  set(seconds_allowed 900)
  set(stress_seconds 10)  # it cannot check memory there, so it needs no warm-up
endif()

execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher_version ERROR_QUIET)

function(gridcache_skip name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endfunction()

# MPI_OPTIONS are those that Open MPI 4 needs for windows between hosts; other MPIs have them in the other tests.
# gridcache_test(NAME [ON ranks-or-hosts] [ENV NAME=VALUE...] [MPI_OPTIONS ...] RUN command...)
function(gridcache_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "ON" "ENV;MPI_OPTIONS;RUN")
  if(test_ON MATCHES ",")
    if(NOT GRIDCACHE_TEST_HOSTS)
      gridcache_skip(${name} "GRIDCACHE_TEST_HOSTS is off")
      return()
    elseif(test_MPI_OPTIONS AND NOT launcher_version MATCHES "OpenRTE|Open MPI. 4")
      gridcache_skip(${name} "its options are those of Open MPI 4")
      return()
    endif()
    set(launcher ${PROJECT_SOURCE_DIR}/scripts/mpirun-hosts ${test_ON} ${test_MPI_OPTIONS})
  elseif(test_ON)
    set(launcher ${MPIEXEC_EXECUTABLE} -n ${test_ON})
  endif()
  add_test(NAME ${name} COMMAND ${launcher} ${test_RUN})
  set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds_allowed} ENVIRONMENT "${launcher_environment};${test_ENV}")
endfunction()

set(core $<TARGET_FILE:core_tests>)
set(mpi $<TARGET_FILE:mpi_tests>)
set(grids ${mpi} --gtest_filter=-TwoDomains.*:OneDomainHidden.*:Kernel*)
set(matrix ${mpi} --gtest_filter=Matrix.*:Readers.*:FromArray.*:Service.*)
set(ucx --mca osc sm,ucx)

gridcache_test(core RUN ${core})
gridcache_test(core.threads RUN ${core} --gtest_filter=Counters.*:Cache.*:Siblings.*:ReadAhead.*:Chunks.*:Catalog.*:Report.*)
# hwloc is told of two domains, so that the copying paths run; the kernel refuses the second, which is tolerated.
gridcache_test(core.two_pretended_domains ENV "HWLOC_SYNTHETIC=numa:2 pu:1" HWLOC_THISSYSTEM=1
  RUN ${core} --gtest_filter=Property.EveryStorage*:Domains.*)
foreach(ranks 1 2 3 2,1)
  gridcache_test(grids.on_${ranks} ON ${ranks} RUN ${grids})
endforeach()
gridcache_test(grids.on_2,1.ucx ON 2,1 ENV TEST_WINDOWS=1 UCX_TLS=tcp,self MPI_OPTIONS ${ucx} RUN ${grids})
gridcache_test(grids.on_2,1.pt2pt ON 2,1 ENV TEST_WINDOWS=1 TEST_THREAD_LEVEL=2 MPI_OPTIONS --mca osc sm,pt2pt RUN ${grids})
foreach(level 0 1 2)
  gridcache_test(matrix.level_${level}.on_3 ON 3 ENV TEST_THREAD_LEVEL=${level} RUN ${matrix})
  gridcache_test(matrix.level_${level}.on_2,1 ON 2,1 ENV TEST_THREAD_LEVEL=${level} RUN ${matrix})
endforeach()
foreach(level 0 1)
  gridcache_test(matrix.level_${level}.on_2,1.pt2pt ON 2,1 ENV TEST_WINDOWS=1 TEST_THREAD_LEVEL=${level}
    MPI_OPTIONS --mca osc sm,pt2pt RUN ${matrix})
endforeach()
foreach(ranks 1 2 3 4 5 6 7 3,2,1)
  gridcache_test(kernels.on_${ranks} ON ${ranks} RUN ${mpi} --gtest_filter=Kernel*)
endforeach()
gridcache_test(kernels.on_3,2,1.puts ON 3,2,1 ENV TEST_WINDOWS=1 TEST_THREAD_LEVEL=2 MPI_OPTIONS --mca osc sm,pt2pt
  RUN ${mpi} --gtest_filter=KernelHalo*)
gridcache_test(faults.dropped_puts ON 1,1 ENV TEST_FUNNELED=1 MPI_OPTIONS --mca osc sm,pt2pt
  RUN $<TARGET_FILE:faults> dropped_puts unused.nc)
gridcache_test(fuzz.kept_inputs RUN $<TARGET_FILE:fuzz_replay> ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs)
gridcache_test(stress.on_2,1 ON 2,1 RUN $<TARGET_FILE:stress> ${stress_seconds})
gridcache_test(numa ON 1 RUN ${mpi} --gtest_filter=TwoDomains.*)
set_tests_properties(numa PROPERTIES SKIP_REGULAR_EXPRESSION "does not have two NUMA domains")

set(quick ${CMAKE_CURRENT_BINARY_DIR}/quick-grids --quick)
gridcache_test(perf.lookup ON 1 RUN $<TARGET_FILE:lookup_bench> ${quick})
gridcache_test(perf.linear RUN $<TARGET_FILE:linear_bench> ${quick})
gridcache_test(perf.meaning RUN $<TARGET_FILE:meaning_bench> ${quick})
gridcache_test(perf.cache RUN $<TARGET_FILE:cache_bench> ${quick})
gridcache_test(perf.tiles RUN $<TARGET_FILE:tiles_bench> ${quick})
gridcache_test(perf.memory ON 2 RUN $<TARGET_FILE:memory_bench> ${quick})
gridcache_test(perf.cluster ON 1,1 RUN $<TARGET_FILE:cluster_bench> ${quick})
gridcache_test(perf.kernels ON 2 RUN $<TARGET_FILE:kernel_bench> ${quick})
if(GRIDCACHE_WITH_FORTRAN)
  gridcache_test(perf.sweep ON 1 RUN $<TARGET_FILE:sweep_bench> ${quick})
  gridcache_test(perf.service ON 2 RUN $<TARGET_FILE:service_bench> ${quick})
else()
  gridcache_skip(perf.sweep "it needs Fortran")
  gridcache_skip(perf.service "it needs Fortran")
endif()

file(GLOB scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} programs/test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  gridcache_test(programs.${name} RUN ${GRIDCACHE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script}
    ENV TEST_BUILD=${PROJECT_BINARY_DIR} TEST_MPIEXEC=${MPIEXEC_EXECUTABLE} TEST_HOSTS=${GRIDCACHE_TEST_HOSTS}
      TEST_SANITIZE=${GRIDCACHE_SANITIZE})
endforeach()

# The tests build these against an installation. Here they are only listed, for the linter.
add_library(client_sources OBJECT EXCLUDE_FROM_ALL asagi/seissol.cpp asagi/behaviour.cpp asagi/client.c)
target_link_libraries(client_sources PRIVATE asagi::asagi)

add_executable(c_interface bindings/c_interface.c)
target_include_directories(c_interface PRIVATE .)
target_link_libraries(c_interface PRIVATE gridcache::gridcache)
if(GRIDCACHE_WITH_FORTRAN)
  add_executable(fortran_interface bindings/fortran_interface.f90)
  target_link_libraries(fortran_interface PRIVATE gridcache::fortran)
endif()

add_library(no_flock MODULE support/no_flock.c)
add_library(ucx_shim MODULE support/ucx_shim.c)
target_link_libraries(ucx_shim PRIVATE ${CMAKE_DL_LIBS})

add_executable(holder faults/holder.cpp)
target_link_libraries(holder PRIVATE gridcache::core gridcache_uses_nlohmann-json)
add_executable(openmp_placement numa/openmp_placement.cpp)
find_package(OpenMP REQUIRED COMPONENTS CXX)
target_include_directories(openmp_placement PRIVATE .)
target_link_libraries(openmp_placement PRIVATE test_support GTest::gtest_main OpenMP::OpenMP_CXX)

add_executable(mpi_traffic faults/mpi_traffic.cpp)
set_target_properties(mpi_traffic PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(mpi_traffic PRIVATE gridcache::gridcache)
add_executable(faults faults/faults.cpp)
set_target_properties(faults PROPERTIES ENABLE_EXPORTS ON)
target_include_directories(faults PRIVATE .)
target_link_libraries(faults PRIVATE asagi::asagi gridcache::gridcache gridcache_uses_netCDF Threads::Threads)
