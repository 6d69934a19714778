pkg_check_modules(glib REQUIRED IMPORTED_TARGET GLOBAL glib-2.0>=2.66)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET GLOBAL jansson>=2.13)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.34)
pkg_check_modules(archive REQUIRED libarchive>=3.4)
pkg_check_modules(muparser REQUIRED IMPORTED_TARGET muparser>=2.2)
pkg_check_modules(popt REQUIRED IMPORTED_TARGET popt>=1.18)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib>=1.2.11)
find_library(CSV_LIBRARY csv REQUIRED) # 3.0, which has no version to ask for
find_path(RANDOM123_HEADERS Random123/philox.h REQUIRED) # 1.13, likewise
find_path(OPENCL_HEADERS CL/cl.h REQUIRED) # of OpenCL 1.2 or later

# The shared libarchive pulls in every format and cipher that it knows, and with them ICU, which
# slows the start of every worker. Not every system has the static one.
find_library(ARCHIVE_STATIC_LIBRARY libarchive.a)
if(ARCHIVE_STATIC_LIBRARY)
  # Nor can every one be a part of the library for Python.
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_FLAGS -fPIC)
  set(CMAKE_REQUIRED_LINK_OPTIONS -shared LINKER:--exclude-libs,ALL)
  set(CMAKE_REQUIRED_LIBRARIES ${ARCHIVE_STATIC_LIBRARY})
  check_c_source_compiles("#include <archive.h>
    int main(void) { struct archive *a = archive_read_new();
      return archive_read_support_filter_all(a) + archive_read_support_format_all(a); }"
    ARCHIVE_IS_POSITION_INDEPENDENT)
endif()
if(ARCHIVE_IS_POSITION_INDEPENDENT)
  find_package(BZip2 1.0.8 REQUIRED)
  pkg_check_modules(codecs REQUIRED IMPORTED_TARGET liblzma>=5.2 libzstd>=1.4 nettle>=3.7)
  set(archive_libraries ${ARCHIVE_STATIC_LIBRARY} BZip2::BZip2 PkgConfig::codecs)
else()
  set(archive_libraries ${archive_LINK_LIBRARIES})
endif()

# ---- Each folder is a library, whose further arguments are those of target_link_libraries ----

function(gb_add_folder name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(gb_${name} STATIC ${sources})
  target_link_libraries(gb_${name} ${ARGN})
endfunction()

gb_add_folder(base PUBLIC OpenMP::OpenMP_C PkgConfig::glib m PRIVATE PkgConfig::xxhash)
gb_add_folder(stats PUBLIC gb_base)
gb_add_folder(format PUBLIC gb_base PkgConfig::jansson PRIVATE ${CSV_LIBRARY})
gb_add_folder(io PUBLIC gb_base PRIVATE ${archive_libraries} ${CSV_LIBRARY} PkgConfig::zlib)
gb_add_folder(device PUBLIC gb_base gb_stats ${CMAKE_DL_LIBS} PRIVATE PkgConfig::jansson)
gb_add_folder(results PUBLIC gb_format PRIVATE gb_stats PkgConfig::sqlite)
gb_add_folder(kernel PUBLIC gb_device gb_io PRIVATE PkgConfig::muparser PkgConfig::jansson)
gb_add_folder(plan PUBLIC gb_format gb_io gb_kernel)
gb_add_folder(measure PUBLIC gb_device gb_plan gb_stats gb_results)
gb_add_folder(run PUBLIC gb_format gb_measure)
gb_add_folder(gate PUBLIC gb_run)
gb_add_folder(plot PUBLIC gb_gate)
gb_add_folder(report PUBLIC gb_plot)
gb_add_folder(export PUBLIC gb_results)
gb_add_folder(import PUBLIC gb_run)
add_subdirectory(algorithms)

target_include_directories(gb_base PUBLIC include ${CMAKE_CURRENT_SOURCE_DIR} PRIVATE ${RANDOM123_HEADERS})
target_compile_definitions(gb_base PUBLIC
  GLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_66 GLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_66)
target_include_directories(gb_device PRIVATE ${OPENCL_HEADERS})
target_compile_definitions(gb_device PUBLIC
  GB_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
set_source_files_properties(kernel/hosted.c PROPERTIES COMPILE_DEFINITIONS
  "GB_PYTHON_LIBRARY=\"libgpubench-python.so\";GB_LIBRARY_FOLDER=\"${GB_LIBRARY_FOLDER}\"")
# Plug-ins take the public functions from the program.
target_link_options(gb_plan INTERFACE "LINKER:--export-dynamic-symbol=gb_*")

# ---- The files inside the program ----

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(kernels ${PROJECT_SOURCE_DIR}/kernels)
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${kernels}/*.cl ${kernels}/*.cu ${kernels}/*.h)
list(FILTER kernel_files EXCLUDE REGEX "/cpu/[^/]*$")
gb_embed(gb_device kernels kernels ${kernel_files} include/gpubench/elementary.h)
gb_embed(gb_plan suites suites ${PROJECT_SOURCE_DIR}/suites/*.ini)
gb_embed(gb_kernel glue src/kernel kernel/*.py kernel/*.cuh)
gb_embed(gb_results schemas src/results results/*.sql)
gb_embed(gb_report style src/report report/*.css)

# ---- What a run records about the build ----

add_custom_target(gb_build_commit
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR}
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/build_commit.h
          -P ${PROJECT_SOURCE_DIR}/cmake/build_commit.cmake
  BYPRODUCTS ${CMAKE_CURRENT_BINARY_DIR}/build_commit.h)

# Cached answers are keyed on the code that computed them.
add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/reference_digest.h
  COMMAND ${CMAKE_COMMAND} -DINPUT=$<TARGET_FILE:gb_reference> -DNAME=GB_REFERENCE_DIGEST
          -DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/reference_digest.h
          -P ${PROJECT_SOURCE_DIR}/cmake/file_digest.cmake
  DEPENDS gb_reference)

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
set(options ${c_options})
list(FILTER options EXCLUDE REGEX "^-W")
list(JOIN options " " options)
string(STRIP "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${options}" flags)
set_source_files_properties(run/environment.c PROPERTIES COMPILE_DEFINITIONS
  "GB_VERSION=\"${PROJECT_VERSION}\";GB_FLAGS=\"${flags}\"")

target_sources(gb_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/reference_digest.h)
add_dependencies(gb_run gb_build_commit)
target_include_directories(gb_run PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# ---- The program, and the worker as a library for Python ----

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(gpubench ${cli_sources})
set_source_files_properties(cli/main.c PROPERTIES COMPILE_DEFINITIONS GB_VERSION="${PROJECT_VERSION}")
target_link_libraries(gpubench PRIVATE gb_algorithms gb_export gb_gate gb_import gb_report
  PkgConfig::popt)
set_target_properties(gpubench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# Libraries beside the program come first, which is how a bundle or a wheel finds its own.
set_target_properties(gpubench PROPERTIES BUILD_RPATH "$ORIGIN"
  INSTALL_RPATH "$ORIGIN/${GB_LIBRARY_FOLDER}")
# As a RUNPATH, that would not hold for the libraries that those need, such as GLib's PCRE.
target_link_options(gpubench PRIVATE LINKER:--disable-new-dtags)

add_library(gb_python MODULE python/library.c)
target_link_libraries(gb_python PRIVATE gb_measure gb_algorithms)
target_link_options(gb_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/python/exports.map
  LINKER:--gc-sections,--as-needed,--disable-new-dtags)
# Like the program, it looks for libraries beside itself first.
set_target_properties(gb_python PROPERTIES OUTPUT_NAME gpubench-python BUILD_RPATH "$ORIGIN"
  INSTALL_RPATH "$ORIGIN" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(gpubench gb_python)

get_directory_property(cpu_kernels DIRECTORY ${PROJECT_SOURCE_DIR}/kernels BUILDSYSTEM_TARGETS)
set(parts base stats format io device results reference algorithms kernel plan measure)
list(TRANSFORM parts PREPEND gb_)
foreach(part IN LISTS parts cpu_kernels)
  set_target_properties(${part} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${part} PRIVATE -fno-semantic-interposition)
endforeach()
