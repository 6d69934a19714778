# Copies what the program links into a wheel. The C and C++ libraries stay the host's, since its
# drivers and Python's packages may need newer ones.
file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${program}" RESOLVED_DEPENDENCIES_VAR libraries
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|gcc_s|stdc[+][+])[.]so")
get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
get_filename_component(folder "${data}/lib/gpubench" ABSOLUTE BASE_DIR "${prefix}")
foreach(library IN LISTS libraries)
  # A wheel cannot hold links.
  get_filename_component(name "${library}" NAME)
  get_filename_component(file "${library}" REALPATH)
  file(INSTALL "${file}" DESTINATION "${folder}" RENAME "${name}")
endforeach()
