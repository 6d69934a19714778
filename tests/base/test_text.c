#include "base/text.h"
#include "support/test.h"

static const char *message_for(const char *name) {
    static const char *const names[] = {"k", "fused", "buffered", "three_stage"};
    assert_int_equal(gb_fail_unknown("variant", name, names, 4), GB_BAD_INPUT);
    return gb_error_message();
}

static void a_near_miss_gets_the_nearest_name(void **state) {
    (void)state;
    assert_string_equal(message_for("fsued"), "unknown variant \"fsued\"; did you mean \"fused\"?");
    assert_contains(message_for("BUFFERED"), "did you mean \"buffered\"?");
    assert_contains(message_for("threestage"), "did you mean \"three_stage\"?");
}

static void a_far_miss_gets_all_names(void **state) {
    (void)state;
    assert_contains(message_for("quickest"), "the choices are k, fused, buffered, three_stage");
    assert_contains(message_for("x"), "the choices are");
    assert_contains(message_for(""), "the choices are");
}

static void a_message_can_wrap_the_one_before(void **state) {
    (void)state;
    gb_fail(GB_BAD_INPUT, "inner");
    gb_fail(GB_FAILED, "outer: %s", gb_error_message());
    assert_int_equal(gb_failure(), GB_FAILED);
    assert_string_equal(gb_error_message(), "outer: inner");
}

static void splitting_trims_and_keeps_empty_items(void **state) {
    (void)state;
    g_auto(GStrv) items = gb_split_commas(" a b ,,c");
    assert_int_equal(g_strv_length(items), 3);
    assert_string_equal(items[0], "a b");
    assert_string_equal(items[1], "");
    assert_string_equal(items[2], "c");
    g_auto(GStrv) one = gb_split_commas("");
    assert_int_equal(g_strv_length(one), 1);
    assert_string_equal(one[0], "");
}

static void text_is_cut_to_its_buffer(void **state) {
    (void)state;
    char text[6];
    gb_copy_text(text, sizeof text, "abcdefgh");
    assert_string_equal(text, "abcde");
    gb_copy_text(text, sizeof text, "ab");
    gb_append_text(text, sizeof text, "%d", 12345);
    assert_string_equal(text, "ab123");
}

static void sizes_and_times_get_a_fitting_unit(void **state) {
    (void)state;
    assert_string_equal(gb_bytes_text(1023).text, "1023 B");
    assert_string_equal(gb_bytes_text(1.5 * (1 << 30)).text, "1.5 GiB");
    assert_string_equal(gb_duration_text(81234).text, "81.2 us");
    assert_string_equal(gb_duration_text(4e12).text, "4000 s");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_near_miss_gets_the_nearest_name),
        cmocka_unit_test(a_far_miss_gets_all_names),
        cmocka_unit_test(a_message_can_wrap_the_one_before),
        cmocka_unit_test(splitting_trims_and_keeps_empty_items),
        cmocka_unit_test(text_is_cut_to_its_buffer),
        cmocka_unit_test(sizes_and_times_get_a_fitting_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
