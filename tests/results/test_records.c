/* What is written is what is read, copied and summarised. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "results/samples.h"
#include "results/store.h"
#include "support/test.h"

static const char *columns_of(const gb_record_type *type) {
    const char *list = text_of("'id', 'sequence', '%s'", type->owner ? type->owner : "");
    for (const gb_field *field = type->fields; field->name; field++)
        if (!field->sql)
            list = text_of("%s, '%s'", list, field->name);
    return list;
}

/* A column without a row in columns.c would be lost by every copy and merge. */
static void every_column_of_the_schema_has_its_field(void **state) {
    (void)state;
    gb_store_close(open_scratch_store("schema.db"));
    enum { OTHERS = 7, TABLES = OTHERS + GB_DETAIL_LISTS };
    const gb_record_type *types[TABLES] = {&gb_run_type,    &gb_shard_type, &gb_kernel_file_type,
                                           &gb_device_type, &gb_case_type,  &gb_measurement_type,
                                           &gb_tuning_type};
    for (size_t i = 0; i < GB_DETAIL_LISTS; i++)
        types[OTHERS + i] = &gb_detail_types[i];
    assert_string_equal(ask("schema.db", "SELECT count(*) FROM sqlite_master WHERE type = 'table'"),
                        text_of("%d\n", TABLES));
    for (size_t i = 0; i < TABLES; i++)
        assert_string_equal(
            ask("schema.db",
                text_of("SELECT name FROM pragma_table_info('%s') WHERE name NOT IN (%s)",
                        types[i]->table, columns_of(types[i]))),
            "");
}

static void expect_equal_field(const gb_field *field, const void *written, const void *read) {
    gb_cell cells[] = {gb_field_cell(field, written), gb_field_cell(field, read)};
    char *texts[] = {gb_cell_exact(&cells[0]), gb_cell_exact(&cells[1])};
    assert_string_equal(text_of("%s=%s", field->name, texts[1]),
                        text_of("%s=%s", field->name, texts[0]));
    free(texts[0]);
    free(texts[1]);
}

static void a_measurement_is_read_as_it_was_written(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("read.db");
    gb_stored_run run = {store, begin_sample_run(store, "first")};
    gb_measurement_record written = sample_measurement("buffered", &sample_devices[1], 2, 100);
    written.settings = "{\"chunk\":4096}";
    written.origin = GB_ORIGIN_PEER;
    /* Events can be reversed by a nanosecond, which is not the same as having no duration. */
    g_array_index(written.datapoints, gb_datapoint_record, written.datapoints->len - 1).duration =
        -1;
    assert_ok(gb_store_add_measurement(store, run.id, &written));

    g_autoptr(GArray) all = NULL;
    assert_ok(gb_load_by_case(run, &all));
    assert_int_equal(all->len, 1);
    gb_measurement_record *read = (gb_measurement_record *)all->data;
    static const char *const names[] = {"case",        "status",     "origin",
                                        "settings",    "seed",       "median_ns",
                                        "least_bytes", "operations", "message"};
    for (size_t i = 0; i < LENGTH(names); i++)
        expect_equal_field(gb_find_field(&gb_measurement_type, names[i]), &written, read);
    assert_memory_equal(read->device, &sample_devices[1], sizeof *read->device);
    assert_string_equal(read->run->label, "first");
    assert_string_equal(read->variant_label, "buffered chunk=4096");
    assert_string_equal(read->device_label, "cpu Xeon Platinum");
    assert_string_equal(read->message, "");
    assert_true(isnan(read->operations));
    assert_int_equal(read->figures.unbelieved, 1);
    assert_false(read->is_unconverged);

    assert_ok(gb_load_details(store, read, GB_WITH_ALL));
    for (gb_detail_list which = 0; which < GB_DETAIL_LISTS; which++) {
        const GArray *old = *gb_detail_list_of(&written, which),
                     *new = *gb_detail_list_of(read, which);
        assert_int_equal(new->len, old->len);
        size_t size = gb_detail_types[which].size;
        for (size_t at = 0; at < old->len * size; at += size)
            for (const gb_field *field = gb_detail_types[which].fields; field->name; field++)
                expect_equal_field(field, (char *)old->data + at, (char *)new->data + at);
    }
    gb_free_details(&written);
    gb_free_details(read);
    gb_store_close(store);
}

static void a_copy_has_every_row(void **state) {
    (void)state;
    gb_store *source = open_scratch_store("source.db"), *target = open_scratch_store("target.db");
    int64_t runs[] = {add_full_run(source, "full"), 0};
    runs[1] = add_awkward_run(source);
    for (size_t i = 0; i < LENGTH(runs); i++)
        assert_ok(gb_store_copy_run((gb_stored_run){source, runs[i]}, target));
    gb_store_close(source);
    gb_store_close(target);
    static const char *const tables[] = {"runs",         "devices",   "cases",
                                         "measurements", "processes", "repetitions",
                                         "datapoints",   "diffs",     "metrics"};
    for (size_t i = 0; i < LENGTH(tables); i++)
        assert_string_equal(
            ask("source.db",
                text_of(
                    "ATTACH '%s' AS target; SELECT * FROM main.%s EXCEPT SELECT * FROM target.%s",
                    scratch_path("target.db"), tables[i], tables[i])),
            "");
}

static const char *rows_of(const gb_measurement_record *record, gb_parts parts) {
    g_autoptr(GArray) list = gb_part_times(record, parts);
    const gb_part_time *time = (const gb_part_time *)list->data;
    const char *rows = "";
    for (size_t i = 0; i < list->len; i++, time++)
        rows = text_of("%s%d|%d|%d|%d\n", rows, (int)time->median, (int)time->min, (int)time->max,
                       time->samples);
    return rows;
}

/* The views are for users' own SQL, and must not tell another story. An odd unit makes halves. */
static void the_summary_agrees_with_the_views(void **state) {
    (void)state;
    for (int believed = 0; believed <= 1; believed++) {
        const char *name = text_of("views%d.db", believed);
        gb_measurement_record record = sample_measurement("fused", &sample_devices[4], 2, 101);
        g_array_index(record.repetitions, gb_repetition_record, 3).believed = believed;
        record.objective = "inertia";
        gb_store *store = open_scratch_store(name);
        assert_ok(gb_store_add_measurement(store, begin_sample_run(store, NULL), &record));
        gb_store_close(store);
        assert_string_equal(rows_of(&record, GB_EACH_ITERATION),
                            ask(name, "SELECT median_ns, min_ns, max_ns, samples FROM "
                                      "iteration_times ORDER BY iteration"));
        assert_string_equal(rows_of(&record, GB_STAGE_PER_ITERATION),
                            ask(name, "SELECT median_ns, min_ns, max_ns, samples FROM stage_times "
                                      "ORDER BY first_sequence"));
        g_autoptr(GArray) ends = gb_part_times(&record, GB_END_OF_ITERATION);
        assert_string_equal(text_of("0|%d\n", (int)g_array_index(ends, gb_part_time, 0).median),
                            ask(name, "SELECT iteration, median_ns FROM objective_times"));
        gb_free_details(&record);
    }
}

static void each_process_counts_once(void **state) {
    (void)state;
    static const struct {
        int process;
        double span;
    } spans[] = {{0, 10}, {0, 11}, {0, 12}, {0, 13}, {0, 14}, {1, 20.2504}, {2, 30}};
    gb_measurement_record record = gb_new_measurement();
    record.origin = GB_ORIGIN_TOOL;
    for (size_t i = 0; i < LENGTH(spans); i++)
        gb_add_span(&record, spans[i].process, spans[i].span);
    assert_false(gb_summarise(&record));
    assert_string_equal(text_of("%u: %g %g %g", record.processes->len, record.median_low,
                                record.median, record.median_high),
                        "3: 12 20.25 30");

    gb_repetition_record *last = (gb_repetition_record *)record.repetitions->data + 6;
    last->believed = false;
    last->host_span = 40;
    record.origin = GB_ORIGIN_MEASURED;
    assert_true(gb_summarise(&record));
    assert_int_equal(record.clock.timer, GB_TIMER_MIXED);
    assert_int_equal(record.median_high, 40);
    gb_free_details(&record);
}

static void iterations_without_commands_share_the_span_before_them(void **state) {
    (void)state;
    gb_measurement_record record = sample_measurement("table", &sample_devices[1], 5, 100);
    double each = gb_iteration_time(&record);
    gb_datapoint_record *points = (gb_datapoint_record *)record.datapoints->data;
    for (size_t i = 0; i < record.datapoints->len; i++)
        points[i].iteration *= 4;
    assert_in_range(gb_iteration_time(&record), each / 4 - 1, each / 3);
    gb_free_details(&record);
}

static const char *selected(gb_stored_run run, gb_selector selector) {
    g_autoptr(GArray) all = NULL;
    assert_ok(gb_load_by_case(run, &all));
    const char *text = gb_select(&selector, all) ? gb_error_message() : text_of("%u", all->len);
    return text;
}

static void a_selector_takes_what_run_takes_and_names_what_it_lacks(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("selector.db");
    gb_stored_run run = {store, add_full_run(store, NULL)};
    assert_string_equal(selected(run, (gb_selector){0}), "20");
    assert_string_equal(selected(run, (gb_selector){"*/k=4/*", "FUSED, atomic", "cpu:0"}), "2");
    assert_string_equal(selected(run, (gb_selector){NULL, "all", "opencl:pocl,cuda"}), "8");
    assert_contains(selected(run, (gb_selector){.variants = "fused,atmic"}),
                    "did you mean \"atomic\"");
    assert_contains(selected(run, (gb_selector){.variants = ""}), "unknown variant");
    assert_contains(selected(run, (gb_selector){.devices = "cuda:1"}), "unknown device");
    assert_contains(selected(run, (gb_selector){.case_glob = "k=4"}), "a whole name");
    gb_store_close(store);
}

static void a_run_that_is_gone_is_a_failure(void **state) {
    (void)state;
    gb_store *store = open_scratch_store("gone.db");
    gb_run_record record;
    assert_int_equal(gb_load_run((gb_stored_run){store, 3}, &record), GB_FAILED);
    assert_contains(gb_error_message(), "run 3 is no longer in");
    gb_store_close(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_column_of_the_schema_has_its_field),
        cmocka_unit_test(a_measurement_is_read_as_it_was_written),
        cmocka_unit_test(a_copy_has_every_row),
        cmocka_unit_test(the_summary_agrees_with_the_views),
        cmocka_unit_test(each_process_counts_once),
        cmocka_unit_test(iterations_without_commands_share_the_span_before_them),
        cmocka_unit_test(a_selector_takes_what_run_takes_and_names_what_it_lacks),
        cmocka_unit_test(a_run_that_is_gone_is_a_failure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
