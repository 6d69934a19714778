gb_add_test(diff gb_measure)
gb_add_test(planted_faults gb_test_devices gb_test_shell)

# These programs are their own workers. The toy's clock stands in for gb_now.
foreach(name promises timing)
  gb_add_test(${name} gb_test_toy)
endforeach()
add_library(gb_test_toy STATIC toy.c toy_run.c)
target_link_libraries(gb_test_toy PUBLIC gb_run gb_test_shell)
target_link_options(gb_test_toy INTERFACE LINKER:--wrap=gb_now,--wrap=gb_tick_of)
