foreach(name array digest files params processor random text)
  gb_add_test(${name})
endforeach()
