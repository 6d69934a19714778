pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser>=2.2)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB python_glue CONFIGURE_DEPENDS *.py)
gb_embed(${CMAKE_CURRENT_BINARY_DIR}/embedded_glue.c gb_embedded_glue ${CMAKE_CURRENT_SOURCE_DIR}
  ${python_glue} ${CMAKE_CURRENT_SOURCE_DIR}/signature.cuh)

file(GLOB kernel_sources CONFIGURE_DEPENDS *.c)
add_library(gb_kernel STATIC ${kernel_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_glue.c)
target_link_libraries(gb_kernel PUBLIC gb_device gb_io PRIVATE PkgConfig::muparser PkgConfig::jansson)
set_source_files_properties(hosted.c PROPERTIES COMPILE_DEFINITIONS
  "GB_PYTHON_LIBRARY=\"libgpubench-python.so\";GB_LIBRARY_FOLDER=\"${GB_LIBRARY_FOLDER}\"")
