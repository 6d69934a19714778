pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_library(gb_test_support STATIC support/scratch.c)
target_include_directories(gb_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gb_test_support PUBLIC gb_base PkgConfig::cmocka)

# gb_add_test(NAME LIBRARY...) builds test_NAME.c and registers it as FOLDER.NAME.
function(gb_add_test name)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_executable(test_${folder}_${name} test_${name}.c)
  target_link_libraries(test_${folder}_${name} PRIVATE gb_test_support ${ARGN})
  add_test(NAME ${folder}.${name} COMMAND test_${folder}_${name})
  set_tests_properties(${folder}.${name} PROPERTIES
    SKIP_RETURN_CODE 77
    TIMEOUT 600
    ENVIRONMENT "GPUBENCH_CACHE=${PROJECT_BINARY_DIR}/test-cache;OMP_WAIT_POLICY=passive")
endfunction()

foreach(part base data store report analysis device reference kmeans runner cli)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${part}/CMakeLists.txt)
    add_subdirectory(${part})
  endif()
endforeach()
