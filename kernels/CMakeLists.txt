# The cpu device's kernels. The others are embedded by src/device and compiled at run time.
add_library(gb_cpu_kernels STATIC)
target_include_directories(gb_cpu_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gb_cpu_kernels PUBLIC gb_base)

# Every inlined copy of a kernel's helpers would get checks of its own, which is slow to build.
if(GPUBENCH_SANITIZE)
  add_compile_options(-Dalways_inline=)
endif()

set(flags_plain "")
set(flags_avx2 -mavx2 -mfma)
set(flags_avx512 -mavx512f -mavx512dq -mavx512bw -mavx512vl -mfma -mbmi -mbmi2)
set(instruction_sets plain)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()

# Compiles NAME/cpu/kernels.c once per instruction set and type, as NAME_ISA_BITS. The width
# is defined as REAL_BITS, or as the macro that follows AS. 32_ROUNDED also defines ROUNDED.
function(gb_add_cpu_kernels name)
  cmake_parse_arguments(width "" AS "" ${ARGN})
  if(NOT width_AS)
    set(width_AS REAL_BITS)
  endif()
  foreach(isa IN LISTS instruction_sets)
    foreach(bits IN LISTS width_UNPARSED_ARGUMENTS)
      set(build ${name}_${isa}_${bits})
      string(REPLACE "_" ";" width_and_flags ${bits})
      add_library(${build} OBJECT ${name}/cpu/kernels.c)
      target_include_directories(${build} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
      target_compile_definitions(${build} PRIVATE
        BUILD_NAME=${build} ISA_${isa} ${width_AS}=${width_and_flags})
      target_compile_options(${build} PRIVATE ${flags_${isa}})
      target_link_libraries(${build} PRIVATE gb_base)
      target_sources(gb_cpu_kernels PRIVATE $<TARGET_OBJECTS:${build}>)
    endforeach()
  endforeach()
endfunction()

file(GLOB build_lists CONFIGURE_DEPENDS */cpu/builds.cmake)
foreach(build_list IN LISTS build_lists)
  include(${build_list})
endforeach()
