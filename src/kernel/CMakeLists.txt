pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser>=2.2)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
gb_embed(${CMAKE_CURRENT_BINARY_DIR}/embedded_glue.c gb_embedded_glue ${CMAKE_CURRENT_SOURCE_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/bridge.py ${CMAKE_CURRENT_SOURCE_DIR}/signature.cuh)

file(GLOB kernel_sources CONFIGURE_DEPENDS *.c)
add_library(gb_kernel STATIC ${kernel_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_glue.c)
target_link_libraries(gb_kernel PUBLIC gb_device gb_io PRIVATE PkgConfig::muparser PkgConfig::jansson)
