file(GLOB algorithm_sources CONFIGURE_DEPENDS */*.c)
add_library(gb_algorithms STATIC list.c ${algorithm_sources})
target_link_libraries(gb_algorithms PUBLIC gb_cpu_kernels gb_data gb_device gb_reference)
