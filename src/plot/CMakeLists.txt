file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gb_plot STATIC ${sources})
target_link_libraries(gb_plot PUBLIC gb_gate)
