pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(gb_report STATIC
  cell.c escape.c layout.c table.c
  details.c results.c runs.c selection.c stored.c
  chart_iterations.c chart_times.c figure.c gnuplot.c plot.c series.c)
target_link_libraries(gb_report PUBLIC gb_store PkgConfig::jansson PRIVATE ${CSV_LIBRARY})
