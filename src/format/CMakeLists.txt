pkg_check_modules(jansson REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gb_format STATIC ${sources})
target_link_libraries(gb_format PUBLIC gb_base PkgConfig::jansson PRIVATE ${CSV_LIBRARY})
