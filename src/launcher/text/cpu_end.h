#ifdef __clang__
#pragma float_control(pop)
#pragma GCC diagnostic pop
#else
#pragma GCC pop_options
#endif
