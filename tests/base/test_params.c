#include "base/params.h"
#include "support/test.h"

static const gb_param table[] = {
    {.name = "count", .kind = GB_INT, .min = -5, .max = INT64_MAX, .preset = "2^4"},
    {.name = "room", .kind = GB_BYTES, .min = 1, .max = (int64_t)1 << 40, .preset = "1KiB"},
    {.name = "share", .kind = GB_REAL, .max = 1, .preset = "0.50"},
    {.name = "gain", .kind = GB_REAL, .preset = "1"},
    {.name = "type", .kind = GB_CHOICE, .choices = "f32, f64", .preset = "f32"},
    {.name = "note", .kind = GB_TEXT, .preset = ""},
    {0},
};

static void presets_are_spelt_out_and_not_given(void **state) {
    (void)state;
    gb_values values = gb_preset_values(table);
    assert_int_equal(gb_int(&values, "count"), 16);
    assert_int_equal(gb_int(&values, "room"), 1024);
    assert_true(gb_real(&values, "share") == 0.5);
    assert_true(gb_is(&values, "type", "f32"));
    assert_false(values.items[0].given);
    assert_ok(gb_assign(&values, gb_param_named(table, "COUNT"), "16"));
    assert_true(values.items[0].given);
    assert_null(gb_param_named(table, "coun"));
    assert_int_equal(gb_preset_values(NULL).count, 0);
}

static void each_value_has_one_spelling(void **state) {
    (void)state;
    static const char *const rows[][3] = {
        {"count", "1e6", "1000000"},
        {"count", "2^20", "1048576"},
        {"count", "010", "10"},
        {"count", "-5", "-5"},
        {"count", "9223372036854775807", "9223372036854775807"},
        {"room", "16MiB", "16777216"},
        {"room", "1.5 kb", "1536"},
        {"room", "1T", "1099511627776"},
        {"share", "1e-1", "0.1"},
        {"gain", "-0.30000000000000004", "-0.30000000000000004"},
        {"type", "F64", "f64"},
        {"note", "As Typed", "As Typed"},
    };
    gb_values values = gb_preset_values(table);
    for (size_t i = 0; i < LENGTH(rows); i++) {
        assert_ok(gb_assign(&values, gb_param_named(table, rows[i][0]), rows[i][1]));
        assert_string_equal(gb_text(&values, rows[i][0]), rows[i][2]);
    }
}

static void a_refusal_says_what_is_allowed(void **state) {
    (void)state;
    const char *const rows[][3] = {
        {"count", "", "whole number"},
        {"count", "1.5", "whole number"},
        {"count", "nan", "whole number"},
        {"count", "4K", "whole number"},
        {"count", "2^", "whole number"},
        {"count", "-6", "from -5 to"},
        {"count", "2^63", "from -5 to"},
        {"count", "inf", "from -5 to"},
        {"room", "3 bags", "16MiB"},
        {"room", "0", "from 1 to"},
        {"share", "1.01", "from 0 to 1"},
        {"gain", "inf", "must be a number"},
        {"gain", "1x", "must be a number"},
        {"type", "f65", "did you mean \"f64\""},
        {"note", text_of("%256s", "x"), "at most 255"},
    };
    gb_values values = gb_preset_values(table);
    for (size_t i = 0; i < LENGTH(rows); i++)
        assert_fails(gb_assign(&values, gb_param_named(table, rows[i][0]), rows[i][1]),
                     GB_BAD_INPUT, rows[i][2]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_are_spelt_out_and_not_given),
        cmocka_unit_test(each_value_has_one_spelling),
        cmocka_unit_test(a_refusal_says_what_is_allowed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
