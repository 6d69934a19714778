find_path(OPENCL_HEADERS CL/cl.h REQUIRED) # of OpenCL 1.2 or later

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
set(kernels ${PROJECT_SOURCE_DIR}/kernels)
file(GLOB_RECURSE kernel_files CONFIGURE_DEPENDS ${kernels}/*.cl ${kernels}/*.cu ${kernels}/*.h)
list(FILTER kernel_files EXCLUDE REGEX "/cpu/[^/]*$")
list(APPEND kernel_files ${PROJECT_SOURCE_DIR}/src/include/gpubench/elementary.h)
gb_embed(${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.c gb_embedded_kernels ${kernels} ${kernel_files})

file(GLOB device_sources CONFIGURE_DEPENDS *.c)
add_library(gb_device STATIC ${device_sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded_kernels.c)
target_include_directories(gb_device PRIVATE ${OPENCL_HEADERS})
target_compile_definitions(gb_device PUBLIC
  GB_COMPILER="${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}")
target_link_libraries(gb_device PUBLIC gb_base gb_stats ${CMAKE_DL_LIBS} PRIVATE PkgConfig::jansson)
