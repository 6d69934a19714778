add_library(gb_data STATIC input.c)
target_link_libraries(gb_data PUBLIC gb_base)
