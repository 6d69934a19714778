# These go through the program, on a database that they fill themselves.
add_library(gb_test_sample_database STATIC rich_database.c sample_database.c)
target_link_libraries(gb_test_sample_database PUBLIC gb_test_samples gb_test_shell gb_report)
foreach(name browser command_line html show)
  gb_add_test(${name} gb_test_sample_database)
endforeach()
target_compile_definitions(test_report_browser
  PRIVATE INSPECTOR="${CMAKE_CURRENT_SOURCE_DIR}/inspector.html")
