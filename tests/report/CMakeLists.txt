gb_add_test(table gb_report)

# These go through the program, on a database that they fill themselves.
add_library(gb_test_shell STATIC shell.c)
target_compile_definitions(gb_test_shell PRIVATE PROGRAM="$<TARGET_FILE:gpubench>")
target_link_libraries(gb_test_shell PUBLIC gb_test_samples gb_report)
add_dependencies(gb_test_shell gpubench)
foreach(name command_line plot show)
  gb_add_test(${name} gb_test_shell)
endforeach()
