foreach(part readme links figures)
  gb_register_test(manual.${part} ${CMAKE_CURRENT_SOURCE_DIR}/manual.sh ${PROJECT_BINARY_DIR} ${part})
endforeach()
gb_register_test(manual.includes ${CMAKE_CURRENT_SOURCE_DIR}/includes.sh)
