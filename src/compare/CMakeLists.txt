add_library(gb_compare STATIC comparison.c explain.c filters.c history.c match.c)
target_link_libraries(gb_compare PUBLIC gb_stats gb_results)
