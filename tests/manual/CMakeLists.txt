foreach(part links figures blocks)
  gb_register_test(manual.${part} ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${part})
endforeach()
gb_register_test(manual.includes ${CMAKE_CURRENT_SOURCE_DIR}/includes.sh)

# Other tests run the same code under the sanitizers. The published figures take a GPU to measure.
if(NOT GPUBENCH_SANITIZE)
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  list(FILTER pages EXCLUDE REGEX "/performance.md$")
  foreach(page IN LISTS pages)
    cmake_path(GET page STEM name)
    file(STRINGS ${page} blocks REGEX "^```sh$")
    if(blocks)
      gb_register_test(manual.page_${name} ${CMAKE_CURRENT_SOURCE_DIR}/pages.sh
        ${PROJECT_BINARY_DIR} ${page})
    endif()
  endforeach()
  # It installs, which writes the build's list of installed files.
  set_tests_properties(manual.page_plugins PROPERTIES RESOURCE_LOCK manifest)
endif()
