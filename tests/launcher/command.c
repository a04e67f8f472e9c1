/* What `gen --launcher` refuses and prints, and how it keeps names apart. */
#include "src/launcher/prefix.h"
#include "src/launcher/prune.h"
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

TEST(a_free_extent_is_a_batch_or_a_side_of_a_launcher) {
    refuses(1, "gen --window 2 --shape ?x?x8x8 --target gfx942 --launcher f", "? for its channels");
    refuses(2, "gen --window 2 --shape ?x3x8x8 --target gfx942", "--launcher");
    refuses(2, "gen --window 2 --shape ?x3x8 --x-strides 99,9,1 --target gfx942 --launcher f",
            "--x-strides does not go with a ?");
    refuses(2, "gen --window 2 --shape 2x3x? --mask-shape 2x1x8 --target gfx942 --launcher f",
            "it must be ? or 1");
    refuses(2, "gen --window 2 --shape ?0x3x8 --target gfx942 --launcher f", "each a number or ?");
    refuses(2, "gen --window 2 --shape ?x3x?x --target gfx942 --launcher f", "each a number or ?");
    refuses(1, "gen --window 2 --shape ?x1024x4096x4096 --target gfx942 --launcher f", "2^33");
    refuses(2, GEN "--target gfx942,avx2 --launcher f", "for GPUs or for CPUs");
    refuses(2, GEN "--target gfx942,gfx1100", "only gen --launcher takes");
    succeeds("gen --window 2 --layout nhwc --shape 2x?x?x3 --target gfx942:sramecc+:xnack-,gfx1100 "
             "--launcher f");
    assert_contains(output, "void *stream, int64_t h, int64_t w);");
    assert_contains(output, "size_t f_workspace(int64_t h, int64_t w);");
}

TEST(a_header_has_no_text_for_other_targets) {
    succeeds(GEN "--target gfx942 --launcher f");
    assert_contains(output, "launch->args.channels = 3;");
    assert_null(strstr(output, "__AVX"));
    assert_null(strstr(output, "tp_schedule"));
}

TEST(a_mistake_that_hipcc_would_take_is_refused) {
    static const char text[] = WITH_LIFT("return x > 2;");
    write_file("op.h", text, strlen(text));
    refuses(1, GEN "--op-file op.h --target gfx942 --launcher pool", "op.h:3: ");
}

TEST(a_workspace_may_outgrow_an_int) {
    succeeds("gen --grad --op lp --window 2 --shape 1x256x4096x4096 --target gfx942 --launcher f");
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

static void assert_pruned(const char *source, const char *roots, const char *expected) {
    char *text;
    assert_ok(tp_prune(source, roots, &text));
    assert_string_equal(text, expected);
    free(text);
}

TEST(only_what_is_reached_is_kept) {
    assert_pruned(
        "int a; /* gone */ int b;\nint f(void) { return a; }\nint g(void) { return b; }\n", "f",
        "int a;\nint f(void) { return a; }\n");
    assert_pruned("int tp_get_1, tp_other;\nint tp_put_1;\n#define GET(n) tp_get_##n\n", "GET",
                  "int tp_get_1, tp_other;\n#define GET(n) tp_get_##n\n");
    assert_pruned("#define TP_A 2\n#if TP_A < 2 || defined(TP_B)\nint x = 1;\n#elif __FMA__\nint x "
                  "= 2;\n#else\nint x = 3;\n#endif\n",
                  "x", "#if __FMA__\nint x = 2;\n#else\nint x = 3;\n#endif\n");
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    command_path = argv[1];
    const struct CMUnitTest tests[] = {IN_SCRATCH(the_name_is_an_identifier),
                                       IN_SCRATCH(other_targets_and_verbs_are_refused),
                                       IN_SCRATCH(a_free_extent_is_a_batch_or_a_side_of_a_launcher),
                                       IN_SCRATCH(a_header_has_no_text_for_other_targets),
                                       cmocka_unit_test(only_what_is_reached_is_kept),
                                       IN_SCRATCH(a_mistake_that_hipcc_would_take_is_refused),
                                       IN_SCRATCH(a_workspace_may_outgrow_an_int),
                                       cmocka_unit_test(only_what_the_source_defines_is_prefixed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
