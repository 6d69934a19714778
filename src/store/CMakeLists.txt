pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.34)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)

# Each schema file becomes a list of bytes, which schema.c includes.
foreach(schema schema_1)
  file(READ ${schema}.sql bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  file(CONFIGURE OUTPUT ${schema}.inc CONTENT "${bytes}0\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema}.sql)
endforeach()

file(GLOB store_sources CONFIGURE_DEPENDS *.c)
add_library(gb_store STATIC ${store_sources})
target_include_directories(gb_store PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gb_store PUBLIC gb_base PkgConfig::jansson PRIVATE gb_stats PkgConfig::sqlite)
