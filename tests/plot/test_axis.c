/* Axes and text, on seeded ranges and sizes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/format.h"
#include "plot/figure.h"
#include "support/test.h"

static double uniform(double least, double most) {
    static unsigned short seed[3] = {1, 2, 3};
    return least + (most - least) * erand48(seed);
}

static double place(const gb_scale *scale, double value) {
    return scale->is_log ? log(value / scale->start) / log(scale->end / scale->start)
                         : (value - scale->start) / (scale->end - scale->start);
}

static void check_scale(const gb_axis *axis, double length, bool is_horizontal) {
    const double font = 13;
    gb_scale scale = gb_fit_axis(axis, length, font, is_horizontal);
    assert_true(scale.start <= axis->least && axis->most <= scale.end && scale.start < scale.end);
    assert_true(scale.tic_count >= (axis->least < axis->most ? 2 : 1));
    assert_int_equal(scale.zero > 0, axis->has_zero);
    assert_true(scale.zero < axis->least || !axis->is_log);
    double taken = -INFINITY;
    for (int i = 0; i < scale.tic_count; i++) {
        const gb_tic *tic = &scale.tics[i];
        double half = (is_horizontal ? gb_text_pixels(tic->text, font) : font) / 2;
        assert_true(length * place(&scale, tic->value) - half > taken);
        taken = length * place(&scale, tic->value) + half;
        assert_true(i == 0 || strcmp(tic->text, tic[-1].text) != 0);
        assert_true(axis->unit != GB_UNIT_TIME || tic->value == 0 || strchr(tic->text, 's'));
    }
    assert_true(taken <= length + GB_TIC_OVERHANG * font);
}

static void tics_are_distinct_apart_and_enough_to_read_the_scale(void **state) {
    (void)state;
    for (int trial = 0; trial < 4000; trial++) {
        bool is_time = trial % 2, is_horizontal = trial / 2 % 2 && is_time;
        gb_axis axis = {.unit = is_time ? GB_UNIT_TIME : GB_UNIT_NUMBER, .is_log = trial / 4 % 2};
        double least = pow(10, is_time ? uniform(1, 9) : uniform(-40, 20));
        gb_axis_include(&axis, least, NAN);
        gb_axis_include(&axis, trial % 50 ? least * pow(10, pow(10, uniform(-2, 0.8))) : least,
                        NAN);
        gb_axis_include(&axis, !is_time && axis.is_log && trial % 3 == 0 ? 0 : NAN, NAN);
        gb_axis_include(&axis, INFINITY, NAN);
        check_scale(&axis, is_horizontal ? uniform(170, 900) : uniform(95, 300), is_horizontal);
    }
}

static void extreme_ranges_still_give_an_axis(void **state) {
    (void)state;
    static const double ranges[][2] = {
        {5e-324, 1e-320}, {1e-300, 1.7e308}, {1, 1 + 1e-15}, {-1.7e308, 1.7e308}, {0, 0}};
    for (size_t i = 0; i < 2 * LENGTH(ranges); i++) {
        gb_axis axis = {.is_log = i % 2};
        gb_axis_include(&axis, ranges[i / 2][0], NAN);
        gb_axis_include(&axis, ranges[i / 2][1], NAN);
        gb_scale scale = gb_fit_axis(&axis, 100, 13, false);
        assert_true(isfinite(scale.end - scale.start) && (scale.start > 0 || !axis.is_log));
        assert_true(strtod(text_of("%.12g", scale.start), NULL) <
                    strtod(text_of("%.12g", scale.end), NULL));
    }
}

static void wrapping_keeps_every_letter_and_fits(void **state) {
    (void)state;
    static const char text[] = "kmeans/input=données_測定.csv/k=16, WWWWWWWWWWWWWWWWWWWWWWWW ±1.5×";
    for (int width = 20; width < 700; width += 7) {
        g_autoptr(GPtrArray) lines = gb_wrap_text(text, 13, width);
        const char *rest = text;
        for (size_t i = 0; i < lines->len; i++) {
            const char *line = lines->pdata[i];
            assert_true(gb_text_pixels(line, 13) <= width + 1 && (*line & 0xC0) != 0x80);
            assert_memory_equal(line, rest, strlen(line));
            rest += strlen(line) + (rest[strlen(line)] == ' ');
        }
        assert_string_equal(rest, "");
    }
}

static void numbers_are_typeset(void **state) {
    (void)state;
    assert_string_equal(gb_time_text(999600).text, "1.00 ms");
    assert_string_equal(gb_time_text(93000).text, "93.0 µs");
    assert_string_equal(gb_number_text(2e-7).text, "2×10⁻⁷");
    assert_string_equal(gb_number_text(1e12).text, "10¹²");
    assert_string_equal(gb_count_text(1 << 20).text, "2²⁰");
    assert_string_equal(gb_count_text(1000003).text, "1000003");
    assert_string_equal(gb_ratio_text(0.00042).text, "0.00042×");
    assert_string_equal(gb_change_text(0.988).text, "−1.2%");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tics_are_distinct_apart_and_enough_to_read_the_scale),
        cmocka_unit_test(extreme_ranges_still_give_an_axis),
        cmocka_unit_test(wrapping_keeps_every_letter_and_fits),
        cmocka_unit_test(numbers_are_typeset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
