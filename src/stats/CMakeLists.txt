add_library(gb_stats STATIC changes.c median.c ratio.c sampling.c simulation.c student.c)
target_link_libraries(gb_stats PUBLIC gb_base)
