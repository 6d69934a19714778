add_library(gb_replay STATIC artifact.c belongings.c outcome.c plan.c replay.c)
# gb_data brings libarchive.
target_link_libraries(gb_replay PUBLIC gb_data gb_gate)
