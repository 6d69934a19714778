find_path(SUITESPARSE_HEADERS amd.h PATH_SUFFIXES suitesparse REQUIRED)
find_library(AMD_LIBRARY amd REQUIRED)
find_library(LDL_LIBRARY ldl REQUIRED)

file(GLOB reference_sources CONFIGURE_DEPENDS *.c)
add_library(gb_reference STATIC ${reference_sources})
target_include_directories(gb_reference PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(gb_reference SYSTEM PUBLIC ${SUITESPARSE_HEADERS})
target_link_libraries(gb_reference PUBLIC gb_base ${AMD_LIBRARY} PRIVATE ${LDL_LIBRARY})
