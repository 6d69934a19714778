foreach(name array digest files text)
  gb_add_test(${name})
endforeach()
