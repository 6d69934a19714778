# gb_embed(TARGET NAME FOLDER GLOB...) gives the target the table gb_embedded_NAME, with files that
# are named relative to that folder of the project.
# The same file is the script that the build runs.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(gb_embed target name folder)
    file(GLOB files CONFIGURE_DEPENDS ${ARGN})
    set(output ${CMAKE_CURRENT_BINARY_DIR}/embedded_${name}.c)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DSYMBOL=gb_embedded_${name}
              -DFOLDER=${PROJECT_SOURCE_DIR}/${folder} "-DFILES=${files}"
              -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${files} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
    target_sources(${target} PRIVATE ${output})
  endfunction()
  return()
endif()

set(rows "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${FOLDER} ${path})
  file(READ ${path} hex HEX)
  # A public header goes by the name that includes it.
  string(REGEX REPLACE "^.*/include/" "" name ${name})
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${hex}")
  string(APPEND rows "    {\"${name}\", \"${text}\"},\n")
endforeach()
file(WRITE ${OUTPUT}
  "#include \"base/files.h\"\n\nconst gb_embedded_file ${SYMBOL}[] = {\n${rows}    {0},\n};\n")
