cmake_minimum_required(VERSION 3.20)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type")
set(CMAKE_CUDA_ARCHITECTURES 90 CACHE STRING "GPU architectures")
project(cuda_sum C CUDA)
find_package(gpubench REQUIRED)

gpubench_add_plugin(mine wrapper.c sum.cu)

enable_testing()
gpubench_add_test(near_cub PLUGINS mine
  COMMAND gate --suite sum.ini --device cuda --variant mine --against cub --threshold 5
          --plugin ${GPUBENCH_PEERS}/cub.so)
