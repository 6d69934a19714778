foreach(name exact_sum kmeans)
  gb_add_test(${name} gb_reference)
endforeach()
