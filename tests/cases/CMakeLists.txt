foreach(name tables results public)
  gb_add_test(${name} gb_test_gate)
  target_compile_definitions(test_cases_${name} PRIVATE FILES="${CMAKE_CURRENT_SOURCE_DIR}/files")
endforeach()
