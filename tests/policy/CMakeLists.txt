tilepool_add_test(policy SOURCES policy.c LIBRARIES tilepool_harness)
tilepool_add_test(policy_sizes SOURCES sizes.c LIBRARIES tilepool_harness)
