gb_add_test(source gb_device)

gb_add_test(calls gb_test_devices)
foreach(device pocl cuda opencl)
  gb_register_test(device.calls_${device} test_device_calls ${device})
endforeach()

gb_add_test(fingerprint gb_test_devices)

gb_add_test(nvrtc gb_algorithms gb_run gb_test_devices)
set_tests_properties(device.nvrtc PROPERTIES LABELS nvrtc)

# Oclgrind preloads itself, and AddressSanitizer must be loaded first.
if(NOT GPUBENCH_SANITIZE)
  gb_add_test(oclgrind gb_test_devices gb_test_shell)
  set_tests_properties(device.oclgrind PROPERTIES LABELS oclgrind)
endif()

# gb_add_fake(NAME VERSION SOURCE...) builds fakes/libNAME.so.VERSION.
function(gb_add_fake name version)
  set(fake fake_${name}_${version})
  list(TRANSFORM ARGN PREPEND fakes/)
  add_library(${fake} SHARED ${ARGN})
  set_target_properties(${fake} PROPERTIES
    OUTPUT_NAME ${name} SUFFIX .so.${version} LIBRARY_OUTPUT_DIRECTORY fakes)
  target_include_directories(${fake} PRIVATE . ${OPENCL_HEADERS})
  target_compile_definitions(${fake} PRIVATE MAJOR=${version})
  target_compile_options(${fake} PRIVATE -Wno-missing-prototypes)
  add_dependencies(test_device_drivers ${fake})
endfunction()

gb_add_test(drivers gb_device gb_test_shell)
target_compile_definitions(test_device_drivers PRIVATE FAKES="${CMAKE_CURRENT_BINARY_DIR}/fakes")
gb_add_fake(cuda 1 cuda.c gpu_time.c)
gb_add_fake(nvrtc 12 nvrtc.c)
gb_add_fake(nvrtc 13 nvrtc.c)
gb_add_fake(nvidia-ml 1 nvml.c)
gb_add_fake(OpenCL 1 opencl.c opencl_idle.c)

gb_add_test(clock gb_device gb_test_shell)
add_library(plugin_launches MODULE launches.c)
target_include_directories(plugin_launches PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
add_dependencies(test_device_clock plugin_launches test_device_drivers)
target_compile_definitions(test_device_clock PRIVATE
  FAKES="${CMAKE_CURRENT_BINARY_DIR}/fakes" LAUNCHES="$<TARGET_FILE:plugin_launches>")

gb_add_test(cache_pocl gb_test_shell)
