/* CMocka, and assertions that show the library's message. */
#ifndef TP_TEST_CHECK_H
#define TP_TEST_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>
#include <tilepool/tilepool.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define TEST(name) static void name(void **state __attribute__((unused)))

/* CMocka jumps away on failure, but does not tell analysers so. */
#define stop(...) (print_error(__VA_ARGS__), _fail(__FILE__, __LINE__), abort())
#define require(condition) ((condition) ? (void)0 : stop("%s is false\n", #condition))
#define require_that(condition, ...)                                                               \
    ((condition) ? (void)0 : (print_error(__VA_ARGS__), stop("\n")))
#define assert_ok(call)                                                                            \
    ((call) == TILEPOOL_OK ? (void)0 : stop("%s: %s\n", #call, tilepool_error()))
#define assert_contains(text, part)                                                                \
    (strstr(text, part) ? (void)0 : stop("'%s' is not in '%s'\n", part, text))
#define assert_fails(call, status, part)                                                           \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_contains(tilepool_error(), part);                                                   \
    } while (0)

#endif
