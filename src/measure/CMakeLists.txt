file(GLOB measure_sources CONFIGURE_DEPENDS *.c)
add_library(gb_measure STATIC ${measure_sources})
target_link_libraries(gb_measure PUBLIC gb_device gb_plan gb_stats gb_results)
