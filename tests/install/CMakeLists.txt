# A sanitized program cannot load plug-ins that were built without the sanitizers.
if(NOT GPUBENCH_SANITIZE)
  foreach(part packages bundle wheel wrapper_cuda)
    gb_register_test(install.${part} ${CMAKE_CURRENT_SOURCE_DIR}/install.sh
      ${PROJECT_BINARY_DIR} ${part})
    # Each writes the build's list of installed files.
    set_tests_properties(install.${part} PROPERTIES RESOURCE_LOCK manifest)
  endforeach()
endif()
gb_add_test(interface)
