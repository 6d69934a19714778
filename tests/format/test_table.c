#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "format/format.h"
#include "support/test.h"

static void add_row(gb_table *table, const gb_column *columns, const gb_cell *cells) {
    for (; columns->key || columns->heading; columns++) {
        gb_column column = *columns;
        column.cell = *cells++;
        GB_ADD_CELLS(table, column);
    }
    gb_table_end_row(table);
}

static char *printed;

/* Frees the table. The text is valid until the next call. */
static const char *print(gb_table table, gb_table_format format) {
    size_t size = 0;
    free(printed);
    FILE *out = open_memstream(&printed, &size);
    gb_table_print(&table, format, out);
    fclose(out);
    gb_table_free(&table);
    return printed;
}

static gb_table mixed_table(void) {
    static const gb_column columns[] = {
        {.key = "group", .heading = "group", .place = GB_ABOVE_ROWS},
        {.key = "name", .heading = "name"},
        {.key = "time_ns", .heading = "time"},
        {.heading = "size"},
        {.key = "good"},
        {.key = "spare", .heading = "spare", .hides_if_empty = true},
        {.key = "note", .heading = "note", .place = GB_BELOW_ROW},
        {0},
    };
    gb_table table = {.name = "rows"};
    add_row(&table, columns,
            (gb_cell[]){gb_text_cell("g"), gb_text_cell("größe"), gb_duration_cell(81234),
                        gb_bytes_cell(1536), gb_boolean_cell(true), gb_null_cell(),
                        gb_text_cell("")});
    add_row(&table, columns,
            (gb_cell[]){gb_text_cell("g"), gb_text_cell("b"), gb_duration_cell(-1),
                        gb_bytes_cell(7), gb_boolean_cell(false), gb_null_cell(),
                        gb_text_cell("one\r\ntwo")});
    return table;
}

static void each_format_lays_out_the_same_rows(void **state) {
    (void)state;
    assert_string_equal(print(mixed_table(), GB_FORMAT_TABLE), "  name      time     size\n"
                                                               "g\n"
                                                               "  größe  81.2 us  1.5 KiB\n"
                                                               "  b                   7 B\n"
                                                               "      one\n"
                                                               "      two\n");
    assert_string_equal(print(mixed_table(), GB_FORMAT_CSV),
                        "group,name,time_ns,good,spare,note\n"
                        "\"g\",\"größe\",81234,true,,\n"
                        "\"g\",\"b\",,false,,\"one\r\ntwo\"\n");
    assert_contains(print(mixed_table(), GB_FORMAT_MARKDOWN),
                    "| group | name | time | size | note |\n"
                    "|---|---|---:|---:|---|\n"
                    "| g | größe | 81.2 us | 1.5 KiB |  |\n");
    json_t *root = json_loads(print(mixed_table(), GB_FORMAT_JSON), 0, NULL);
    json_t *first = json_pack("{ss ss si sb sn sn}", "group", "g", "name", "größe", "time_ns",
                              81234, "good", 1, "spare", "note");
    assert_true(json_equal(json_array_get(json_object_get(root, "rows"), 0), first));
    json_decref(first);
    json_decref(root);
}

static const char *print_cell(gb_cell cell, gb_table_format format) {
    static const gb_column columns[] = {{.key = "v", .heading = "v"}, {0}};
    gb_table table = {.name = "rows"};
    add_row(&table, columns, &cell);
    return strchr(print(table, format), '\n') + 1;
}

static void reals_read_back_exactly(void **state) {
    (void)state;
    const double values[] = {0.1, 0.1 + 0.2, -1.0 / 3, 5e-324, 1.7976931348623157e308};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        gb_cell cell = gb_real_cell(values[i], 3);
        assert_true(strtod(print_cell(cell, GB_FORMAT_CSV), NULL) == values[i]);
        const char *json = strstr(print_cell(cell, GB_FORMAT_JSON), "\"v\":");
        assert_true(json && strtod(json + strlen("\"v\":"), NULL) == values[i]);
    }
    assert_string_equal(print_cell(gb_real_cell(2950.4, 3), GB_FORMAT_TABLE), "2950\n");
}

static void programs_never_see_nan_or_infinity(void **state) {
    (void)state;
    const double values[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
        assert_string_equal(print_cell(gb_real_cell(values[i], 3), GB_FORMAT_CSV), "\n");
        assert_contains(print_cell(gb_real_cell(values[i], 3), GB_FORMAT_JSON), "\"v\": null");
    }
}

static void text_stays_text(void **state) {
    (void)state;
    static const struct {
        gb_table_format format;
        const char *text, *expected;
    } cases[] = {
        {GB_FORMAT_CSV, "a\"b,\nc", "\"a\"\"b,\nc\"\n"},
        {GB_FORMAT_CSV, "=1+1", "\"'=1+1\"\n"},
        {GB_FORMAT_CSV, "+1", "\"'+1\"\n"},
        {GB_FORMAT_CSV, "-1", "\"'-1\"\n"},
        {GB_FORMAT_CSV, "@a", "\"'@a\"\n"},
        {GB_FORMAT_MARKDOWN, "a|`b`\n<i>&*_c_d", "| a\\|\\`b\\`<br>&lt;i>&amp;\\*\\_c_d |\n"},
        {GB_FORMAT_TABLE, "a\x1b[2J\r\n\xc2\x9b", "a\\x1b[2J\\x0d\\n\\x9b\n"},
        {GB_FORMAT_JSON, "a\xff\n", "\"v\": \"a\uFFFD\\n\""},
        {GB_FORMAT_JSON, "\xc0\x80", "\"\uFFFD\uFFFD\""},
        {GB_FORMAT_JSON, "\xed\xa0\x80", "\"\uFFFD\uFFFD\uFFFD\""},
        {GB_FORMAT_JSON, "\U0001F600\xe2\x82", "\"\U0001F600\uFFFD\uFFFD\""},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_contains(print_cell(gb_text_cell(cases[i].text), cases[i].format),
                        cases[i].expected);
}

static void json_text_nests_or_reads_as_pairs(void **state) {
    (void)state;
    gb_cell cell = gb_json_cell("{\"k\":4,\"type\":\"f32\"}");
    assert_string_equal(print_cell(cell, GB_FORMAT_TABLE), "k=4 type=f32\n");
    assert_contains(print_cell(cell, GB_FORMAT_JSON), "\"k\": 4,");
    assert_contains(print_cell(gb_json_cell("{broken"), GB_FORMAT_JSON), "\"v\": \"{broken\"");
}

static void shortening_keeps_characters_whole(void **state) {
    (void)state;
    char text[] = "äöüäöü";
    gb_shorten_text(text, 6);
    assert_string_equal(text, "äöüäöü");
    gb_shorten_text(text, 5);
    assert_string_equal(text, "äö...");
}

static const char *print_within(const gb_table *table, size_t width) {
    size_t size = 0;
    free(printed);
    FILE *out = open_memstream(&printed, &size);
    gb_table_print_within(table, width, out);
    fclose(out);
    return printed;
}

static void a_narrow_terminal_loses_only_spare_columns(void **state) {
    (void)state;
    static const gb_column columns[] = {{.heading = "device", .spare = 1, .keeps_a_word = true},
                                        {.heading = "digest", .spare = 2},
                                        {.heading = "idea"},
                                        {.heading = "time"},
                                        {0}};
    g_auto(gb_table) table = {.name = "rows"};
    add_row(&table, columns,
            (gb_cell[]){gb_text_cell("cuda:0 H100"), gb_text_cell("01234567"),
                        gb_text_cell("größe of a tile in each of its sides"),
                        gb_duration_cell(81234)});
    assert_contains(print_within(&table, 68),
                    "\ncuda:0 H100  01234567  größe of a tile in each of its sides  81.2 us\n");
    assert_string_equal(print_within(&table, 37), "device  idea                     time\n"
                                                  "cuda:0  größe of a tile in    81.2 us\n"
                                                  "        each of its sides\n"
                                                  "A wider terminal or a pipe also gets:\n"
                                                  "digest\n");
    assert_contains(print_within(&table, 30), "\n    time: 81.2 us\n");
    for (size_t width = 8; width < 68; width++) {
        g_auto(GStrv) lines = g_strsplit(print_within(&table, width), "\n", 0);
        for (char **line = lines; *line; line++)
            assert_in_range(gb_text_width(*line), 0, width);
    }
}

static void a_count_among_metrics_is_whole(void **state) {
    (void)state;
    g_autofree char *text = gb_cell_readable(
        &(gb_cell){GB_CELL_JSON, .digits = 9, .text = "{\"nodes\":366192.0,\"cost\":0.5}"});
    assert_string_equal(text, "nodes=366192 cost=0.5");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_narrow_terminal_loses_only_spare_columns),
        cmocka_unit_test(a_count_among_metrics_is_whole),
        cmocka_unit_test(each_format_lays_out_the_same_rows),
        cmocka_unit_test(reals_read_back_exactly),
        cmocka_unit_test(programs_never_see_nan_or_infinity),
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(json_text_nests_or_reads_as_pairs),
        cmocka_unit_test(shortening_keeps_characters_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
