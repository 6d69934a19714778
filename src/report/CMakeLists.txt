pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
find_library(CSV_LIBRARY csv REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gb_report STATIC ${sources})
target_link_libraries(gb_report PUBLIC gb_analysis gb_store PkgConfig::jansson PRIVATE ${CSV_LIBRARY})
