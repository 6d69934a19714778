pkg_check_modules(popt REQUIRED IMPORTED_TARGET popt>=1.18)

file(GLOB cli_sources CONFIGURE_DEPENDS *.c)
add_executable(gpubench ${cli_sources})
set_source_files_properties(main.c PROPERTIES COMPILE_DEFINITIONS GB_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpubench PRIVATE gb_algorithms gb_export gb_gate gb_import gb_report
  PkgConfig::popt)
set_target_properties(gpubench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Libraries beside the program come first, which is how a bundle or a wheel finds its own.
set_target_properties(gpubench PROPERTIES BUILD_RPATH "$ORIGIN"
  INSTALL_RPATH "$ORIGIN/${GB_LIBRARY_FOLDER}")
# As a RUNPATH, that would not hold for the libraries that those need, such as GLib's PCRE.
target_link_options(gpubench PRIVATE LINKER:--disable-new-dtags)
