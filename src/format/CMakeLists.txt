pkg_check_modules(jansson REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)
find_library(CSV_LIBRARY csv REQUIRED) # 3.0, which has no version to ask for

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gb_format STATIC ${sources})
target_link_libraries(gb_format PUBLIC gb_base PkgConfig::jansson PRIVATE ${CSV_LIBRARY})
