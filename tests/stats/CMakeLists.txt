foreach(name changes median ratio simulation tick)
  gb_add_test(${name} gb_stats)
endforeach()
