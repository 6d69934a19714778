gb_add_test(suites gb_algorithms gb_plan)
