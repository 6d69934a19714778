gb_add_test(source gb_device)

gb_add_test(calls gb_test_devices)
gb_register_test(device.calls_pocl test_device_calls pocl)

gb_add_test(nvrtc gb_algorithms gb_runner gb_test_devices)
set_tests_properties(device.nvrtc PROPERTIES LABELS nvrtc)

# Oclgrind preloads itself, and AddressSanitizer must be loaded first.
if(NOT GPUBENCH_SANITIZE)
  gb_add_test(oclgrind gb_test_devices gb_test_shell)
  set_tests_properties(device.oclgrind PROPERTIES LABELS oclgrind)
endif()
