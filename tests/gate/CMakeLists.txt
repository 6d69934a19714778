add_library(gb_test_gate STATIC support.c)
target_link_libraries(gb_test_gate PUBLIC gb_test_shell gb_store)
target_compile_definitions(gb_test_gate PUBLIC
  COUNTDOWN="$<TARGET_FILE:plugin_countdown>" EXTENSION="$<TARGET_FILE:plugin_extension>"
  PROJECT="${PROJECT_SOURCE_DIR}")
add_dependencies(gb_test_gate plugin_countdown plugin_extension)

foreach(name ci history import live replay stored)
  gb_add_test(${name} gb_test_gate)
endforeach()
gb_add_test(kernels_pocl gb_test_gate gb_test_devices)
