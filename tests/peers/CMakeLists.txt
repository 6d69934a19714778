foreach(name generate import measure published)
  gb_add_test(${name} gb_test_shell)
  target_compile_definitions(test_peers_${name} PRIVATE PROJECT="${PROJECT_SOURCE_DIR}")
endforeach()
