pkg_check_modules(archive REQUIRED libarchive>=3.4)
pkg_check_modules(zlib REQUIRED IMPORTED_TARGET zlib>=1.2.11)
find_library(CSV_LIBRARY csv REQUIRED) # 3.0, which has no version to ask for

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

file(GLOB io_sources CONFIGURE_DEPENDS *.c)
add_library(gb_io STATIC ${io_sources})
target_link_libraries(gb_io PUBLIC gb_base
  PRIVATE ${archive_libraries} ${CSV_LIBRARY} PkgConfig::zlib)
