add_library(gb_test_reading STATIC reading.c)
target_link_libraries(gb_test_reading PUBLIC gb_io gb_test_support)

foreach(name input tables table_faults options classes binary numpy matrix_market compressed public)
  gb_add_test(${name} gb_test_reading)
endforeach()
gb_add_test(json gb_test_shell)
gb_add_test(limits gb_test_shell)
