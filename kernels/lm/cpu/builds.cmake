function(gb_add_lm_kernels)
  # gcc 12 drops a rounding to f32 and back when it puts two doubles in a vector. With no vectors,
  # AVX-512 has nothing to add to the AVX2 builds.
  list(APPEND flags_plain -fno-tree-vectorize -O1)
  list(APPEND flags_avx2 -fno-tree-vectorize)
  # With the sanitizers' checks to optimise, these would be a third of the whole build.
  if(GPUBENCH_SANITIZE)
    list(APPEND flags_plain -O0)
    list(APPEND flags_avx2 -O0)
  endif()
  list(REMOVE_ITEM instruction_sets avx512)
  foreach(factor_type IN LISTS ARGN)
    gb_add_cpu_kernels(lm 32_${factor_type} 64_${factor_type})
  endforeach()
endfunction()

gb_add_lm_kernels(BAL SE2 SE3 CIRCLE)
