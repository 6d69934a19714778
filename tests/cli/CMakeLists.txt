foreach(name refusals inputs progress ceilings plugins list)
  gb_add_test(${name} gb_test_shell)
endforeach()
foreach(name devices run)
  gb_add_test(${name} gb_test_shell PkgConfig::jansson)
endforeach()

gb_add_test(objective gb_test_gate)
gb_add_test(tune gb_test_gate)

function(gb_add_test_plugin name variant extends versions_ahead)
  add_library(plugin_${name} MODULE countdown.c)
  target_include_directories(plugin_${name} PRIVATE ${PROJECT_SOURCE_DIR}/src/include)
  target_compile_definitions(plugin_${name} PRIVATE
    VARIANT="${variant}" EXTENDS=${extends} VERSIONS_AHEAD=${versions_ahead})
  add_dependencies(test_cli_plugins plugin_${name})
endfunction()
gb_add_test_plugin(countdown first 0 0)
gb_add_test_plugin(extension second 1 0)
gb_add_test_plugin(future first 0 1)
# Linked like this, a library switches subnormals off as it loads.
target_link_options(plugin_extension PRIVATE -ffast-math)
target_compile_definitions(test_cli_plugins PRIVATE PLUGINS="${CMAKE_CURRENT_BINARY_DIR}")
