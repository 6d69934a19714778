pkg_check_modules(gmp REQUIRED IMPORTED_TARGET gmp>=6.2)

add_library(gb_test_reduce STATIC checking.c matrices.c oracle.c)
target_link_libraries(gb_test_reduce PUBLIC gb_algorithms gb_run gb_test_devices
  PRIVATE PkgConfig::gmp)

foreach(name cpu gpu_shape bounds public)
  gb_add_test(${name} gb_test_reduce)
endforeach()
# Without an argument, the same cases test the reference.
foreach(device plain avx2 avx512 pocl)
  gb_register_test(reduce.cpu_${device} test_reduce_cpu ${device})
endforeach()
foreach(backend cuda opencl)
  gb_register_test(reduce.gpu_${backend} test_reduce_gpu_shape ${backend})
endforeach()

gb_add_test(command_line gb_test_shell)
if(TARGET peer_openblas)
  gb_add_test(openblas gb_test_shell)
  target_compile_definitions(test_reduce_openblas PRIVATE PEER="$<TARGET_FILE:peer_openblas>")
  add_dependencies(test_reduce_openblas peer_openblas)
endif()
