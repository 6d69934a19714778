# Here each target only runs over its seeds. scripts/fuzz builds them with libFuzzer.
add_library(gb_test_fuzz OBJECT fuzz.c graph.c heap_input.c matrix.c replay.c)
target_link_libraries(gb_test_fuzz PUBLIC gb_algorithms gb_import gb_run)

foreach(name bal binary g2o import matrix_market signature suite table)
  add_executable(test_fuzz_${name} fuzz_${name}.c)
  target_link_libraries(test_fuzz_${name} PRIVATE gb_test_fuzz)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  gb_register_test(fuzz.${name} test_fuzz_${name} ${seeds})
endforeach()
