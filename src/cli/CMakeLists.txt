pkg_check_modules(popt REQUIRED IMPORTED_TARGET popt>=1.18)

add_library(gb_cli STATIC command.c lookup.c)
target_compile_definitions(gb_cli PRIVATE GB_VERSION="${PROJECT_VERSION}")
target_link_libraries(gb_cli PUBLIC gb_report PkgConfig::popt)

file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM commands command.c lookup.c)
add_executable(gpubench ${commands})
target_link_libraries(gpubench PRIVATE gb_algorithms gb_cli gb_export gb_gate gb_import)
set_target_properties(gpubench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Libraries beside the program come first, which is how a bundle finds its own.
set_target_properties(gpubench PROPERTIES BUILD_RPATH "$ORIGIN")
# As a RUNPATH, that would not hold for the libraries that those need, such as GLib's PCRE.
target_link_options(gpubench PRIVATE LINKER:--disable-new-dtags)
