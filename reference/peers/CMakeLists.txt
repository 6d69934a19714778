# Other libraries' implementations, as plug-ins in the build's peers/ folder. Each is built only
# where its library is found, and the program links none of them.
if(GPUBENCH_SANITIZE OR NOT GPUBENCH_PEERS)
  return()
endif()

function(gb_add_peer name)
  add_library(peer_${name} MODULE ${ARGN})
  target_include_directories(peer_${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/src/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR})
  set_target_properties(peer_${name} PROPERTIES
    PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/peers
    BUILD_RPATH "$ORIGIN/lib")
  # A bundle keeps a peer's libraries there. The older kind of path serves their libraries too.
  target_link_options(peer_${name} PRIVATE "LINKER:--disable-new-dtags")
endfunction()

pkg_check_modules(openblas IMPORTED_TARGET openblas)
if(openblas_FOUND)
  gb_add_peer(openblas openblas.c blas_sums.c)
  target_link_libraries(peer_openblas PRIVATE PkgConfig::openblas m)
endif()

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  find_package(Ceres 2 QUIET)
endif()
if(Ceres_FOUND)
  gb_add_peer(ceres ceres.c ceres_solve.cc ../lm_layout.c)
  target_compile_features(peer_ceres PRIVATE cxx_std_20)
  target_link_libraries(peer_ceres PRIVATE Ceres::ceres)
endif()

# Earlier toolkits lack C++20. check_language also finds one that refuses the host's compiler.
find_package(CUDAToolkit 12 QUIET)
check_language(CUDA)
if(CUDAToolkit_FOUND AND CMAKE_CUDA_COMPILER AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.25)
  # PTX is included, so that later GPUs run it too.
  set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "GPU architectures of the peers")
  set(CMAKE_CUDA_STANDARD 20)
  enable_language(CUDA)
  gb_add_peer(cub cub.cu)
  gb_add_peer(thrust thrust.cu)
  target_include_directories(peer_thrust PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/kernels)
  target_compile_options(peer_thrust PRIVATE --extended-lambda --fmad=false)
  if(TARGET CUDA::cublas)
    gb_add_peer(cublas cublas.c blas_sums.c)
    target_link_libraries(peer_cublas PRIVATE CUDA::cublas m)
  endif()
endif()
