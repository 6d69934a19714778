# The blocks are too small for wider vectors to help, so AVX-512 uses the AVX2 builds.
function(gb_add_lm_kernels)
  list(REMOVE_ITEM instruction_sets avx512)
  foreach(factor_type IN LISTS ARGN)
    gb_add_cpu_kernels(lm 32_${factor_type} 64_${factor_type})
  endforeach()
endfunction()

gb_add_lm_kernels(BAL SE2 SE3 CIRCLE)
