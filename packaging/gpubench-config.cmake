include(${CMAKE_CURRENT_LIST_DIR}/gpubench-targets.cmake)

# Where `cmake --install --component peers` puts them.
get_filename_component(GPUBENCH_PEERS ${CMAKE_CURRENT_LIST_DIR}/../../../lib/gpubench ABSOLUTE)

# gpubench_add_plugin(NAME SOURCE...) builds NAME.so.
function(gpubench_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE gpubench::plugin)
  # Contraction would let the compiler choose where a reference rounds.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off>)
  set_target_properties(${name} PROPERTIES PREFIX "")
endfunction()

# gpubench_add_test(NAME [PLUGINS TARGET...] COMMAND run|gate OPTION...) registers a CTest test. It
# runs alone, in the source folder, and keeps its results in gpubench.db in the build folder.
function(gpubench_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "PLUGINS;COMMAND")
  if(NOT test_COMMAND OR test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: gpubench_add_test(NAME [PLUGINS TARGET...] COMMAND run|gate OPTION...)")
  endif()
  list(TRANSFORM test_PLUGINS REPLACE "(.+)" "--plugin=$<TARGET_FILE:\\1>")
  add_test(NAME ${name} COMMAND gpubench::gpubench ${test_COMMAND} ${test_PLUGINS}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES RUN_SERIAL ON LABELS gpubench
    ENVIRONMENT "GPUBENCH_DB=${CMAKE_CURRENT_BINARY_DIR}/gpubench.db")
endfunction()
