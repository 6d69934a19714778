cmake_minimum_required(VERSION 3.20)
project(gpubench VERSION 0.1.0 LANGUAGES C)

option(GPUBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(GPUBENCH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPUBENCH_TESTS "Build the tests" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Contraction would let the compiler choose where to round, and so change the bits.
add_compile_options(-ffp-contract=off -fno-math-errno
  -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
add_compile_definitions(_GNU_SOURCE)
if(GPUBENCH_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUBENCH_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)

foreach(part src/base src/data src/store src/report src/analysis src/device kernels reference
    src/algorithms src/runner src/cli)
  add_subdirectory(${part})
endforeach()

if(GPUBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
