add_library(gb_replay STATIC artifact.c belongings.c outcome.c plan.c replay.c)
target_link_libraries(gb_replay PUBLIC gb_report gb_run)
