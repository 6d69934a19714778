cmake_minimum_required(VERSION 3.20)
project(saxpy C)
find_package(gpubench REQUIRED)

gpubench_add_plugin(saxpy saxpy.c)
target_link_libraries(saxpy PRIVATE m)

enable_testing()
gpubench_add_test(right PLUGINS saxpy COMMAND run --suite saxpy.ini --check-only)
