cmake_minimum_required(VERSION 3.20)
project(gpubench VERSION 0.2.0 LANGUAGES C
  DESCRIPTION "Checked, reproducible benchmarks on CUDA, OpenCL and the CPU")

option(GPUBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(GPUBENCH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPUBENCH_PEERS "Build the plug-ins of other libraries that are found" ON)
option(GPUBENCH_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would let the compiler choose where to round, and so change the bits.
set(c_options -ffp-contract=off -fno-math-errno
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
if(GPUBENCH_WERROR)
  list(APPEND c_options -Werror)
endif()
if(GPUBENCH_SANITIZE)
  # Undefined behaviour traps, and the tests print where. Messages for it would be megabytes of
  # variables, which every process registers as it starts and searches for pointers as it ends.
  list(APPEND c_options -fsanitize=address,undefined -fsanitize-undefined-trap-on-error -g1 -O1)
  # The tests start thousands of processes, which these spare most of their relocations. With no
  # library of its own, the build can also use the kernels that PoCL has compiled for another.
  add_link_options(-fsanitize=address,undefined
    "$<$<C_COMPILER_ID:GNU>:-static-libasan;-static-libubsan>"
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:-no-pie>"
    "LINKER:--export-dynamic-symbol=__*san_*,--export-dynamic-symbol=__sanitizer_*")
  # Without the sanitizer's own new and delete, a driver's leaks could not be traced to it.
  add_link_options("LINKER:--export-dynamic-symbol=_Z[nd][wal]*")
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")
add_compile_definitions(_GNU_SOURCE)

# Where our libraries are installed, as seen from the program.
include(GNUInstallDirs)
file(RELATIVE_PATH GB_LIBRARY_FOLDER ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/lib/gpubench)

find_package(PkgConfig REQUIRED)
find_package(OpenMP 4.5 REQUIRED COMPONENTS C)

foreach(part kernels reference src reference/peers packaging)
  add_subdirectory(${part})
endforeach()

if(GPUBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
