file(GLOB reference_sources CONFIGURE_DEPENDS *.c)
add_library(gb_reference STATIC ${reference_sources})
target_include_directories(gb_reference PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gb_reference PUBLIC gb_base)
