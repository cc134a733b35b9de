include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gridcache)
install(TARGETS gridcache_core EXPORT gridcache-core)
install(EXPORT gridcache-core NAMESPACE gridcache:: DESTINATION ${package_dir})
if(GRIDCACHE_WITH_MPI)
  install(TARGETS gridcache EXPORT gridcache-mpi)
  install(EXPORT gridcache-mpi NAMESPACE gridcache:: DESTINATION ${package_dir})
endif()
if(GRIDCACHE_WITH_FORTRAN)
  install(TARGETS gridcache_fortran EXPORT gridcache-mpi)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/modules/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gridcache/fortran)
endif()
# For Fortran compilers other than the one that built the module.
install(FILES src/bindings/gridcache_c.f90 src/bindings/gridcache.f90
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/gridcache/fortran)
if(GRIDCACHE_BUILD_COMMAND)
  install(TARGETS gridcache_command)
endif()
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

write_basic_package_version_file(gridcache-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/gridcache-config.cmake ${PROJECT_BINARY_DIR}/gridcache-config-version.cmake
  DESTINATION ${package_dir})

# Paths are relative to the .pc file, so that the installation can be moved.
function(gridcache_pkg_config name version libs cflags)
  file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/package.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

gridcache_pkg_config(gridcache_core ${PROJECT_VERSION} "-lgridcache_core" "-DGRIDCACHE_NO_MPI")
if(GRIDCACHE_WITH_MPI)
  gridcache_pkg_config(gridcache ${PROJECT_VERSION} "-lgridcache -lgridcache_core" "")
endif()

if(GRIDCACHE_WITH_FORTRAN)
  gridcache_pkg_config(gridcache_fortran ${PROJECT_VERSION} "-lgridcache_fortran -lgridcache -lgridcache_core"
    "-I\${includedir}/gridcache/fortran")
endif()

# For ASAGI's clients, under ASAGI's names. They ask for its last version, 1.0, if for any.
set(asagi_dir ${CMAKE_INSTALL_LIBDIR}/cmake/asagi)
install(DIRECTORY src/asagi/include/ TYPE INCLUDE)
install(TARGETS asagi_nompi)
gridcache_pkg_config(asagi_nompi 1.0 "-lasagi_nompi" "-DASAGI_NOMPI")
if(GRIDCACHE_WITH_MPI)
  install(TARGETS asagi)
  gridcache_pkg_config(asagi 1.0 "-lasagi" "")
endif()
configure_package_config_file(cmake/asagi-config.cmake.in asagi-config.cmake
  INSTALL_DESTINATION ${asagi_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(asagi-config-version.cmake VERSION 1.0 COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/asagi-config.cmake ${PROJECT_BINARY_DIR}/asagi-config-version.cmake
  DESTINATION ${asagi_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_CONTACT "the gridcache contributors")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "mpi-default-dev, fonts-dejavu-core")
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
