add_library(gb_test_background STATIC background.c)
target_link_libraries(gb_test_background PUBLIC gb_test_gate)

foreach(name kills resume)
  gb_add_test(${name} gb_test_background)
endforeach()
gb_add_test(lock gb_test_background gb_run)
gb_add_test(tuning gb_test_toy)
