file(GLOB sources CONFIGURE_DEPENDS *.c)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(style ${CMAKE_CURRENT_BINARY_DIR}/style.c)
gb_embed(${style} gb_embedded_style ${CMAKE_CURRENT_SOURCE_DIR}
  ${CMAKE_CURRENT_SOURCE_DIR}/style.css)

add_library(gb_report STATIC ${sources} ${style})
target_link_libraries(gb_report PUBLIC gb_plot)
