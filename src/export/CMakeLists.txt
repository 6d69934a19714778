add_library(gb_export STATIC export.c)
target_link_libraries(gb_export PUBLIC gb_results)
