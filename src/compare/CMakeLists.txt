add_library(gb_compare STATIC filters.c)
target_link_libraries(gb_compare PUBLIC gb_stats gb_results)
