add_library(gb_python MODULE library.c)
target_link_libraries(gb_python PRIVATE gb_measure)
target_link_options(gb_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LINKER:--gc-sections,--as-needed,--disable-new-dtags)
# Like the program, it looks for libraries beside itself first.
set_target_properties(gb_python PROPERTIES OUTPUT_NAME gpubench-python BUILD_RPATH "$ORIGIN"
  INSTALL_RPATH "$ORIGIN" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(gpubench gb_python)

foreach(part base stats format io device results kernel plan measure)
  set_target_properties(gb_${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(gb_${part} PRIVATE -fno-semantic-interposition)
endforeach()
