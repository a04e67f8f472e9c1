tilepool_add_test(policy SOURCES policy.c LIBRARIES tilepool_trial)
