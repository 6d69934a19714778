gb_add_test(axis gb_plot)
gb_add_test(charts gb_test_sample_database)
gb_add_test(files gb_test_sample_database)
