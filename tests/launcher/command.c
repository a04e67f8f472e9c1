/* What `gen --launcher` refuses and prints, and how it keeps names apart. */
#include "src/launcher/prefix.h"
#include "tests/command/scratch.h"
#include "tests/support/mistakes.h"

#define GEN "gen --window 2 --shape 1x3x8x8 "

TEST(the_name_is_an_identifier) {
    refuses(2, GEN "--target gfx942 --launcher my-pool", "'my-pool' is not a C identifier");
    refuses(2, GEN "--target gfx942 --launcher 2x2", "not a C identifier");
    refuses(2, GEN "--target gfx942 --launcher f();int~g", "not a C identifier");
    refuses(2, GEN "--target gfx942 --launcher=", "--launcher");
    refuses(2, GEN "--target cpu --launcher new", "'new' is reserved");
    refuses(2, GEN "--target cpu --launcher __pool", "is reserved");
    assert_string_equal(output, "");
    succeeds(GEN "--target GFX942 --LAUNCHER Pool_2");
    assert_contains(output, "static inline int Pool_2(");
}

TEST(other_targets_and_verbs_are_refused) {
    refuses(1, GEN "--target sm_90 --launcher pool", "for AMD chips and CPUs");
    refuses(2, GEN "--launcher pool", "--target is missing");
    refuses(2, "shape --window 2 --shape 1x3x8x8 --launcher pool", "does not go with");
}

TEST(a_mistake_that_hipcc_would_take_is_refused) {
    static const char text[] = WITH_LIFT("return x > 2;");
    write_file("op.h", text, strlen(text));
    refuses(1, GEN "--op-file op.h --target gfx942 --launcher pool", "op.h:3: ");
}

TEST(a_workspace_may_outgrow_an_int) {
    succeeds("gen --grad --op lp --window 2 --shape 64x256x1024x1024 --target gfx942 --launcher f");
    assert_contains(output, "static const unsigned long long f_workspace_bytes = ");
}

static void assert_prefixed(const char *source, const char *expected) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require(out);
    assert_ok(tp_write_prefixed(out, "P", source));
    require(fclose(out) == 0);
    assert_string_equal(text, expected);
    free(text);
}

TEST(only_what_the_source_defines_is_prefixed) {
    assert_prefixed("float erf(float); int f(int n) { int m = erf(n); return tp_g(m); }",
                    "float erf(float); int Pf(int n) { int m = erf(n); return Ptp_g(m); }");
    assert_prefixed("int a[N] = {B, C}, f = D; enum e { E = F, G }; float h = 1.f;",
                    "int Pa[N] = {B, C}, Pf = D; enum Pe { PE = F, PG }; float Ph = 1.f;");
    assert_prefixed(
        "# define M(x) \\\r\n  { x\r\n#include <M.h>\r\nchar *s = \"M\\\"s\"; /* M's */",
        "# define PM(x) \\\r\n  { x\r\n#include <M.h>\r\nchar *Ps = \"M\\\"s\"; /* M's */");
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    command_path = argv[1];
    const struct CMUnitTest tests[] = {IN_SCRATCH(the_name_is_an_identifier),
                                       IN_SCRATCH(other_targets_and_verbs_are_refused),
                                       IN_SCRATCH(a_mistake_that_hipcc_would_take_is_refused),
                                       IN_SCRATCH(a_workspace_may_outgrow_an_int),
                                       cmocka_unit_test(only_what_the_source_defines_is_prefixed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
