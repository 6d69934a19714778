add_library(gb_reference STATIC ceilings.c exact_sum.c kmeans.c quantize.c quantize_lloyd.c
  quantize_metrics.c quantize_order.c reduce.c)
target_include_directories(gb_reference PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gb_reference PUBLIC gb_base)
