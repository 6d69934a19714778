pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.34)

# Each schema file becomes a list of bytes, which open.c includes.
foreach(schema schema_1 schema_2)
  file(READ ${schema}.sql bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes ${bytes})
  file(CONFIGURE OUTPUT ${schema}.inc CONTENT "${bytes}0\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema}.sql)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(gb_results STATIC ${sources})
target_include_directories(gb_results PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gb_results PUBLIC gb_format PRIVATE gb_stats PkgConfig::sqlite)
