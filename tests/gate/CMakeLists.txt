add_library(gb_test_gate STATIC support.c)
target_link_libraries(gb_test_gate PUBLIC gb_test_shell gb_results)
target_compile_definitions(gb_test_gate PUBLIC
  COUNTDOWN="$<TARGET_FILE:plugin_countdown>" EXTENSION="$<TARGET_FILE:plugin_extension>"
  PROJECT="${PROJECT_SOURCE_DIR}")
add_dependencies(gb_test_gate plugin_countdown plugin_extension)

foreach(name ci exit_status history import live names replay retry stored)
  gb_add_test(${name} gb_test_gate)
endforeach()
gb_add_test(kernels_pocl gb_test_gate gb_test_devices)

add_library(plugin_saxpy MODULE ${PROJECT_SOURCE_DIR}/examples/saxpy/saxpy.c)
target_include_directories(plugin_saxpy PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
target_link_libraries(plugin_saxpy PRIVATE m)
gb_add_test(shapes_pocl gb_test_gate gb_test_devices)
target_compile_definitions(test_gate_shapes_pocl PRIVATE SAXPY="$<TARGET_FILE:plugin_saxpy>")
add_dependencies(test_gate_shapes_pocl plugin_saxpy)
