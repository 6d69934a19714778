# Release 49 or later, built with its run-time options. Not all of those state their version.
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/suites/*.ini)
gb_embed(${CMAKE_CURRENT_BINARY_DIR}/embedded_suites.c gb_embedded_suites
  ${PROJECT_SOURCE_DIR}/suites ${suites})

add_custom_target(gb_build_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/build_commit.h
          -P ${PROJECT_SOURCE_DIR}/cmake/build_commit.cmake
  BYPRODUCTS ${CMAKE_CURRENT_BINARY_DIR}/build_commit.h)

# Cached answers are keyed on the code that computed them.
add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/reference_digest.h
  COMMAND ${CMAKE_COMMAND} -DINPUT=$<TARGET_FILE:gb_reference> -DNAME=GB_REFERENCE_DIGEST
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/reference_digest.h
          -P ${PROJECT_SOURCE_DIR}/cmake/file_digest.cmake
  DEPENDS gb_reference)

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
set(options ${c_options})
list(FILTER options EXCLUDE REGEX "^-W")
list(JOIN options " " options)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${options}" flags)
set_source_files_properties(environment.c PROPERTIES COMPILE_DEFINITIONS
  "GB_VERSION=\"${PROJECT_VERSION}\";GB_FLAGS=\"${flags}\"")

file(GLOB runner_sources CONFIGURE_DEPENDS *.c tune/*.c worker/*.c)
add_library(gb_runner STATIC ${runner_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_suites.c
  ${CMAKE_CURRENT_BINARY_DIR}/reference_digest.h)
add_dependencies(gb_runner gb_build_commit)
target_include_directories(gb_runner PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gb_runner
  PUBLIC gb_analysis gb_data gb_device gb_store
  PRIVATE PkgConfig::inih PkgConfig::jansson)
# Plug-ins take the public functions from the program.
target_link_options(gb_runner INTERFACE "LINKER:--export-dynamic-symbol=gb_*")
