add_library(tilepool_trial STATIC fill.c own.c search.c sweep.c timing.c trial.c verify.c)
target_link_libraries(tilepool_trial PUBLIC tilepool_reference)
