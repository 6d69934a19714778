add_library(gb_analysis STATIC median.c)
target_link_libraries(gb_analysis PUBLIC gb_base)
