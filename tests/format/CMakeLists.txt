gb_add_test(table gb_format)
