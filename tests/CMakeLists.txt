pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka>=1.1.5)

# The time goes to what is tested, so more would only slow the build.
add_compile_options(-O1)

# It links the hundreds of programs here in a third of the time.
include(CheckLinkerFlag)
check_linker_flag(C -fuse-ld=lld HAS_LLD)
if(HAS_LLD)
  add_link_options(-fuse-ld=lld)
endif()

set(support ${CMAKE_CURRENT_SOURCE_DIR}/support)

add_library(gb_test_support STATIC support/scratch.c)
target_include_directories(gb_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(gb_test_support PRIVATE TEST_CACHE="${PROJECT_BINARY_DIR}/test-cache")
target_link_libraries(gb_test_support PUBLIC gb_base PkgConfig::cmocka)

add_library(gb_test_shell STATIC support/database.c support/shell.c)
target_compile_definitions(gb_test_shell PRIVATE PROGRAM="$<TARGET_FILE:gpubench>")
target_link_libraries(gb_test_shell PUBLIC gb_test_support PRIVATE PkgConfig::sqlite)
add_dependencies(gb_test_shell gpubench)

add_library(gb_test_devices STATIC support/devices.c support/planting.c support/remembering.c
  support/values.c)
file(GLOB kernel_paths CONFIGURE_DEPENDS */kernel_paths.ini)
list(JOIN kernel_paths "," kernel_paths)
target_compile_definitions(gb_test_devices PUBLIC KERNEL_PATHS="${kernel_paths}")
target_link_libraries(gb_test_devices PUBLIC gb_test_support gb_device)

set(test_environment
  OMP_WAIT_POLICY=passive
  GPUBENCH_LOCK=none
  G_SLICE=always-malloc # or older GLibs would hide a leaked array
  # Up to GCC 13, the leak check now and then misreads a library's thread-local block and crashes.
  ASAN_OPTIONS=handle_sigill=1:intercept_tls_get_addr=0
  "LSAN_OPTIONS=suppressions='${support}/leaks.supp':print_suppressions=0")

# gb_register_test(NAME PROGRAM ARGUMENT...)
function(gb_register_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77
    TIMEOUT 600
    ENVIRONMENT "${test_environment}")
endfunction()

# gb_add_test(NAME LIBRARY...) builds test_NAME.c and registers it as FOLDER.NAME.
function(gb_add_test name)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_executable(test_${folder}_${name} test_${name}.c)
  target_link_libraries(test_${folder}_${name} PRIVATE gb_test_support ${ARGN})
  gb_register_test(${folder}.${name} test_${folder}_${name})
endfunction()

file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
