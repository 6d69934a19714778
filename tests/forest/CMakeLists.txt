add_library(gb_test_forest STATIC cases.c)
target_link_libraries(gb_test_forest PUBLIC gb_algorithms gb_run gb_test_devices)

gb_add_test(reference gb_test_forest)
gb_add_test(devices gb_test_forest)
foreach(device avx2 avx512 pocl pocl_gpu_shape nvidia_cuda nvidia_opencl)
  gb_register_test(forest.devices_${device} test_forest_devices ${device})
endforeach()
gb_add_test(command gb_test_shell)

# Oclgrind cannot run with AddressSanitizer, and the public tables' 2,000 trees would take a minute.
if(NOT GPUBENCH_SANITIZE)
  gb_add_test(public gb_test_forest)
  gb_add_test(oclgrind gb_test_devices gb_test_shell)
  set_tests_properties(forest.oclgrind PROPERTIES LABELS oclgrind)
endif()
