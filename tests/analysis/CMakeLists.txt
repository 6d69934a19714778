gb_add_test(median gb_analysis)
