pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
find_path(RANDOM123_HEADERS Random123/philox.h REQUIRED)

add_library(gb_base STATIC array.c cache.c digest.c files.c host.c lifeline.c list.c params.c
  random.c shell.c status.c text.c unknown_name.c used_settings.c)
target_include_directories(gb_base PUBLIC ${PROJECT_SOURCE_DIR}/src/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gb_base PUBLIC OpenMP::OpenMP_C m PRIVATE PkgConfig::xxhash)
target_include_directories(gb_base PRIVATE ${RANDOM123_HEADERS})
