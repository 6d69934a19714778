add_library(gb_test_samples STATIC samples.c)
target_link_libraries(gb_test_samples PUBLIC gb_results gb_test_support PRIVATE PkgConfig::sqlite)

foreach(name contents files find_run records)
  gb_add_test(${name} gb_test_samples PkgConfig::sqlite)
endforeach()
target_compile_definitions(test_results_contents PRIVATE
  DATABASE_PAGE="${PROJECT_SOURCE_DIR}/docs/results.md")

gb_add_test(versions gb_results gb_test_shell)
foreach(name files versions)
  target_compile_definitions(test_results_${name} PRIVATE
    VERSION_1="${CMAKE_CURRENT_SOURCE_DIR}/version_1.db")
endforeach()
