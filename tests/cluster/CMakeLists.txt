foreach(name merge nodes submit)
  gb_add_test(${name} gb_test_gate)
endforeach()

# What it adds is Slurm, which the sanitizers cannot see into.
if(NOT GPUBENCH_SANITIZE)
  gb_register_test(cluster.slurm ${CMAKE_CURRENT_SOURCE_DIR}/slurm.sh
    $<TARGET_FILE:gpubench> $<TARGET_FILE:plugin_countdown>)
endif()
