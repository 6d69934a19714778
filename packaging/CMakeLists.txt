include(CMakePackageConfigHelpers)

# Headers alone serve a plug-in, so its build files do not depend on the architecture.
set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/gpubench)

add_library(gb_plugin INTERFACE)
set_target_properties(gb_plugin PROPERTIES EXPORT_NAME plugin)
target_include_directories(gb_plugin INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

install(TARGETS gpubench gb_plugin EXPORT gpubench)
install(TARGETS gb_python DESTINATION lib/gpubench)
install(EXPORT gpubench NAMESPACE gpubench:: FILE gpubench-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(gpubench-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES gpubench-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/gpubench-config-version.cmake
  DESTINATION ${package_folder})

file(RELATIVE_PATH headers_from_pkgconfig
  ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(gpubench.pc.in gpubench.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/gpubench.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)

install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/include/gpubench TYPE INCLUDE)
# The peers would make the packages depend on their libraries, so they are installed only on request.
install(DIRECTORY ${PROJECT_BINARY_DIR}/peers/ DESTINATION lib/gpubench
  COMPONENT peers EXCLUDE_FROM_ALL OPTIONAL)
install(FILES gpubench.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME gpubench
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs ${PROJECT_SOURCE_DIR}/examples
  ${PROJECT_SOURCE_DIR}/suites TYPE DOC USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/results/published DESTINATION ${CMAKE_INSTALL_DOCDIR}/results)

# pip puts a wheel's scripts into bin, and its data into the prefix.
if(NOT SKBUILD)
  set(SKBUILD_SCRIPTS_DIR ${CMAKE_INSTALL_BINDIR})
  set(SKBUILD_DATA_DIR .)
endif()
install(TARGETS gpubench DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel EXCLUDE_FROM_ALL)
install(TARGETS gb_python DESTINATION ${SKBUILD_DATA_DIR}/lib/gpubench
  COMPONENT wheel EXCLUDE_FROM_ALL)
install(CODE "set(program \"$<TARGET_FILE:gpubench>\")\nset(data \"${SKBUILD_DATA_DIR}\")"
  COMPONENT wheel EXCLUDE_FROM_ALL)
install(SCRIPT wheel_libraries.cmake COMPONENT wheel EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The gpubench project")
set(CPACK_PACKAGE_DESCRIPTION
  "Runs algorithms on every device, checks each result, stores the times in SQLite,\ngates on regressions and draws reports.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot-qt | gnuplot-x11")
# PoCL links each kernel with the system's linker and C library.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1, pocl-opencl-icd, gcc, libc6-dev")
include(CPack)
