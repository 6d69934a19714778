# The shared libarchive would pull in every format and cipher that it knows.
find_library(ARCHIVE_STATIC_LIBRARY libarchive.a REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(codecs REQUIRED IMPORTED_TARGET zlib liblzma libzstd)

add_library(gb_data STATIC binary.c binary_convert.c binary_map.c cell.c classes.c columns.c
  decimal_commas.c excerpt.c gzip.c input.c layout.c lines.c matrix_market.c npy.c
  numbered_header.c read.c rows.c sample.c stream.c table.c table_values.c text_file.c value.c vectors.c)
target_link_libraries(gb_data PUBLIC gb_base
  PRIVATE ${ARCHIVE_STATIC_LIBRARY} ${CSV_LIBRARY} BZip2::BZip2 PkgConfig::codecs)
