pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(glib REQUIRED IMPORTED_TARGET GLOBAL glib-2.0>=2.66)
find_path(RANDOM123_HEADERS Random123/philox.h REQUIRED) # 1.13, which has no version to ask for

file(GLOB base_sources CONFIGURE_DEPENDS *.c)
add_library(gb_base STATIC ${base_sources})
target_include_directories(gb_base PUBLIC ${PROJECT_SOURCE_DIR}/src/include ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gb_base PUBLIC OpenMP::OpenMP_C PkgConfig::glib m PRIVATE PkgConfig::xxhash)
target_include_directories(gb_base PRIVATE ${RANDOM123_HEADERS})
target_compile_definitions(gb_base PUBLIC
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_66 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_66)
