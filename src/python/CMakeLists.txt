add_library(gb_python MODULE library.c)
target_link_libraries(gb_python PRIVATE gb_measure gb_algorithms)
target_link_options(gb_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--gc-sections,--as-needed,--disable-new-dtags)
# Like the program, it looks for libraries beside itself first.
set_target_properties(gb_python PROPERTIES OUTPUT_NAME gpubench-python BUILD_RPATH "$ORIGIN"
  INSTALL_RPATH "$ORIGIN" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(gpubench gb_python)

get_directory_property(cpu_kernels DIRECTORY ${PROJECT_SOURCE_DIR}/kernels BUILDSYSTEM_TARGETS)
set(parts base stats format io device results reference algorithms kernel plan measure)
list(TRANSFORM parts PREPEND gb_)
foreach(part IN LISTS parts cpu_kernels)
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${part} PRIVATE -fno-semantic-interposition)
endforeach()
