file(GLOB import_sources CONFIGURE_DEPENDS *.c)
add_library(gb_import STATIC ${import_sources})
target_link_libraries(gb_import PUBLIC gb_run)
