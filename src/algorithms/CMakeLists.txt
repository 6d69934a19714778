# Each folder NAME is an algorithm: NAME/NAME.h declares NAME_algorithm.
file(GLOB algorithm_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*.c)
list(TRANSFORM algorithm_sources REPLACE "/.*" "" OUTPUT_VARIABLE names)
list(REMOVE_DUPLICATES names)
foreach(name IN LISTS names)
  string(APPEND includes "#include \"algorithms/${name}/${name}.h\"\n")
  string(APPEND entries "&${name}_algorithm, ")
endforeach()
configure_file(list.c.in list.c @ONLY)

add_library(gb_algorithms STATIC ${CMAKE_CURRENT_BINARY_DIR}/list.c ${algorithm_sources})
target_link_libraries(gb_algorithms PUBLIC gb_cpu_kernels gb_io gb_device gb_reference)
