file(GLOB stats_sources CONFIGURE_DEPENDS *.c)
add_library(gb_stats STATIC ${stats_sources})
target_link_libraries(gb_stats PUBLIC gb_base)
