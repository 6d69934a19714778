pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(gb_report STATIC cell.c details.c escape.c layout.c results.c runs.c selection.c stored.c table.c)
target_link_libraries(gb_report PUBLIC gb_store PkgConfig::jansson PRIVATE ${CSV_LIBRARY})
