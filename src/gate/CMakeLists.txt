file(GLOB gate_sources CONFIGURE_DEPENDS *.c)
add_library(gb_gate STATIC ${gate_sources})
target_link_libraries(gb_gate PUBLIC gb_run)
