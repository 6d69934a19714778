add_library(plugin_saxpy MODULE ${PROJECT_SOURCE_DIR}/examples/saxpy/saxpy.c)
target_include_directories(plugin_saxpy PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
target_link_libraries(plugin_saxpy PRIVATE m)

add_library(gb_test_gate STATIC support.c)
target_link_libraries(gb_test_gate PUBLIC gb_test_shell gb_results)
target_compile_definitions(gb_test_gate PUBLIC
  COUNTDOWN="$<TARGET_FILE:plugin_countdown>" EXTENSION="$<TARGET_FILE:plugin_extension>"
  SAXPY="$<TARGET_FILE:plugin_saxpy>" PROJECT="${PROJECT_SOURCE_DIR}")
add_dependencies(gb_test_gate plugin_countdown plugin_extension plugin_saxpy)

foreach(name exit_status history import live names provenance replay retry stored)
  gb_add_test(${name} gb_test_gate)
endforeach()
foreach(name ci compile_only kernels_pocl shapes_pocl)
  gb_add_test(${name} gb_test_gate gb_test_devices)
endforeach()
