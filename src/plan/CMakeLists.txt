include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB suites CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/suites/*.ini)
gb_embed(${CMAKE_CURRENT_BINARY_DIR}/embedded_suites.c gb_embedded_suites
  ${PROJECT_SOURCE_DIR}/suites ${suites})

file(GLOB plan_sources CONFIGURE_DEPENDS *.c)
add_library(gb_plan STATIC ${plan_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_suites.c)
target_link_libraries(gb_plan PUBLIC gb_format gb_io gb_kernel PRIVATE PkgConfig::jansson)
# Plug-ins take the public functions from the program.
target_link_options(gb_plan INTERFACE "LINKER:--export-dynamic-symbol=gb_*")
