# gb_embed(OUTPUT.c SYMBOL FOLDER FILE...) writes a gb_embedded_file table, named relative to FOLDER.
# The same file is the script that the build runs.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(gb_embed output symbol folder)
    add_custom_command(OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DOUTPUT=${output} -DSYMBOL=${symbol} -DFOLDER=${folder}
              "-DFILES=${ARGN}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
      VERBATIM)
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
