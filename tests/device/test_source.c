/* Writing out a kernel's defines and includes. */
#include <stdlib.h>

#include "base/text.h"
#include "device/backend.h"
#include "support/test.h"

static const char *folder(void) {
    return scratch_path("kernels");
}

static gb_status expand(const char *file, const gb_define *defines, const char **kept) {
    char *text = NULL;
    g_autoptr(GPtrArray) used = gb_new_memory();
    gb_status status =
        gb_source_text(&(gb_source){.file = file, .defines = defines}, folder(), used, &text);
    *kept = text ? text_of("%s", text) : NULL;
    free(text);
    return status;
}

static void includes_are_written_out_with_true_line_numbers(void **state) {
    (void)state;
    const char *outer = scratch_text("kernels/outer.cl", "one\n  #  include \"in/ner.h\"\nthree");
    const char *inner = scratch_text("kernels/in/ner.h", "#if A\n#endif\n// #include \"no.h\"");
    const char *text = NULL;
    assert_ok(expand("outer.cl", (gb_define[]){{"A", -1}, {"B", 1LL << 40}, {0}}, &text));
    assert_string_equal(text, text_of("#define A (-1)\n#define B (1099511627776)\n"
                                      "#line 1 \"%s\"\none\n"
                                      "#line 1 \"%s\"\n#if A\n#endif\n"
                                      "#line 3 \"%s\"\n// #include \"no.h\"\n"
                                      "#line 3 \"%s\"\nthree\n",
                                      outer, inner, inner, outer));
}

static void a_users_file_replaces_only_its_namesake(void **state) {
    (void)state;
    scratch_text("kernels/portable.h", "the user's own\r\n#include <math.h>\r\n");
    const char *text = NULL;
    assert_ok(expand("real.h", NULL, &text));
    assert_contains(text, "#line 1 \"real.h\"");
    assert_contains(text, "the user's own\r\n#include <math.h>");
    assert_int_equal(count_of(text, "PORTABLE_H"), 0);
}

static void a_missing_or_circular_include_is_named(void **state) {
    (void)state;
    scratch_text("kernels/lacking.cl", "#include \"absent.h\"\n");
    scratch_text("kernels/circle.h", "#include \"circle.h\"\n");
    const char *text = NULL;
    assert_fails(expand("lacking.cl", NULL, &text), GB_BUILD_FAILED, "no kernel file absent.h");
    assert_null(text);
    assert_fails(expand("circle.h", NULL, &text), GB_BUILD_FAILED, "circle.h includes itself");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(includes_are_written_out_with_true_line_numbers),
        cmocka_unit_test(a_users_file_replaces_only_its_namesake),
        cmocka_unit_test(a_missing_or_circular_include_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
