foreach(name changes median ratio simulation)
  gb_add_test(${name} gb_stats)
endforeach()
