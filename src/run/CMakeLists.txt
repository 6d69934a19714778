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

file(GLOB run_sources CONFIGURE_DEPENDS *.c)
add_library(gb_run STATIC ${run_sources} ${CMAKE_CURRENT_BINARY_DIR}/reference_digest.h)
add_dependencies(gb_run gb_build_commit)
target_include_directories(gb_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gb_run PUBLIC gb_format gb_measure)
