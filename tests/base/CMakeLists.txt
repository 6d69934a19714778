foreach(name array digest files params random text)
  gb_add_test(${name})
endforeach()
