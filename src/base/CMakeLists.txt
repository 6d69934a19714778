pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(gb_base STATIC array.c digest.c files.c host.c list.c status.c text.c)
target_include_directories(gb_base PUBLIC ${PROJECT_SOURCE_DIR}/src/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gb_base PUBLIC OpenMP::OpenMP_C m PRIVATE PkgConfig::xxhash)
