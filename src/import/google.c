/* The JSON of Google Benchmark's --benchmark_out. */
#include "import/document.h"

/* It does not name the processor. The clock varies and CI hosts change their names, so the caches
 * must tell machines apart. */
static gb_device_info device_of(const json_t *context) {
    gb_device_info device = {.id = "cpu", .backend = "imported", .name = "unnamed", .is_cpu = true};
    device.compute_units = (int)fmin(fmax(gb_member_number(context, "num_cpus"), 0), 1e6);
    GB_EACH_ITEM (cache, json_object_get(context, "caches"))
        gb_append_text(device.name, sizeof device.name, "%s%s",
                       cache_place ? ", " : " with caches of ",
                       gb_bytes_text(fmax(gb_member_number(cache, "size"), 0)).text);
    gb_append_text(device.driver, sizeof device.driver, "Google Benchmark %s %s",
                   gb_member_text(context, "library_build_type"),
                   gb_member_text(context, "library_version"));
    return device;
}

static char *command_for(const json_t *context, const char *name) {
    char filter[4096] = "--benchmark_filter=^";
    for (; *name; name++)
        gb_append_text(filter, sizeof filter, "%s%c", strchr("\\^$.|?*+()[{", *name) ? "\\" : "",
                       *name);
    gb_append_text(filter, sizeof filter, "$");
    const char *program = gb_member_text(context, "executable");
    return *program ? GB_SHELL_WORDS(program, filter) : NULL;
}

static const char *name_of(const json_t *row) {
    return gb_member_text(row, json_object_get(row, "run_name") ? "run_name" : "name");
}

/* Repetitions outrank their median, which outranks their mean; other aggregates are no times. */
static int rank_of(const json_t *row) {
    if (!gb_has_word(row, "run_type", "aggregate"))
        return 3;
    return gb_has_word(row, "aggregate_name", "median")
               ? 2
               : gb_has_word(row, "aggregate_name", "mean");
}

/* In nanoseconds, or 0. */
static double unit_of(const json_t *row) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    int power = 0;
    return GB_CHOOSE("unit", gb_member_text(row, "time_unit"), units, &power) ? 0
                                                                              : pow(1000, power);
}

static gb_status add_row(const json_t *context, const json_t *row, GArray *readings) {
    const char *name = name_of(row);
    if (!*name)
        return gb_fail(GB_BAD_INPUT, "a benchmark has no name");
    gb_reading *reading =
        gb_append(readings, &(gb_reading){.name = name,
                                          .command = gb_intern_owned(command_for(context, name)),
                                          .tool = "gbench",
                                          .variant = "real_time",
                                          .executable = gb_member_text(context, "executable"),
                                          .device = device_of(context)});
    bool has_failed = json_is_true(json_object_get(row, "error_occurred"));
    if (has_failed || json_is_true(json_object_get(row, "skipped"))) {
        reading->result = has_failed ? GB_RESULT_CRASHED : GB_RESULT_UNSUPPORTED;
        reading->message = gb_member_text(row, has_failed ? "error_message" : "skip_message");
        return GB_OK;
    }
    double unit = unit_of(row);
    if (unit == 0)
        return gb_fail(GB_BAD_INPUT, "%s has the time_unit \"%s\", not ns, us, ms or s", name,
                       gb_member_text(row, "time_unit"));
    const json_t *time = json_object_get(row, "real_time");
    if (!json_is_number(time) && !json_is_null(time))
        return gb_fail(GB_BAD_INPUT, "%s has no number as its real_time", name);
    reading->nanoseconds = gb_member_number(row, "real_time") * unit;
    /* Its rates follow the processor's time, unless the benchmark chose another. */
    bool follows_real_time = strstr(name, "/real_time") || strstr(name, "/manual_time");
    double seconds =
        gb_member_number(row, follows_real_time ? "real_time" : "cpu_time") * unit / 1e9;
    reading->bytes = gb_member_number(row, "bytes_per_second") * seconds;
    reading->items = gb_member_number(row, "items_per_second") * seconds;
    return GB_OK;
}

/* Two benchmarks may be registered under one name, and would pass for repetitions of one. */
static gb_status find_best_rows(const json_t *rows, GHashTable *by_name) {
    GB_EACH_ITEM (row, rows) {
        const json_t *best = g_hash_table_lookup(by_name, name_of(row));
        if (rank_of(row) == 0)
            continue;
        if (best && (!gb_members_equal(row, best, "family_index") ||
                     !gb_members_equal(row, best, "per_family_instance_index")))
            return gb_fail(GB_BAD_INPUT,
                           "two benchmarks are called %s; give each a name of its own",
                           name_of(row));
        if (!best || rank_of(row) > rank_of(best))
            g_hash_table_insert(by_name, (char *)name_of(row), row);
    }
    return GB_OK;
}

/* Before version 1.5 only a name marks an aggregate. They come in pairs, which tells them from a
 * benchmark whose name ends so. */
static void mark_old_aggregates(const json_t *rows) {
    static const struct {
        const char *name, *witness;
    } kinds[] = {{"mean", "stddev"},
                 {"median", "stddev"},
                 {"stddev", "mean"},
                 {"BigO", "RMS"},
                 {"RMS", "BigO"}};
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    GB_EACH_ITEM (row, rows)
        g_hash_table_add(names, (char *)gb_member_text(row, "name"));
    GB_EACH_ITEM (row, rows) {
        const char *name = gb_member_text(row, "name"), *end = strrchr(name, '_');
        if (!end || json_object_get(row, "run_name") || gb_has_word(row, "run_type", "iteration"))
            continue;
        int stem = (int)(end - name);
        GB_EACH (kind, kinds, G_N_ELEMENTS(kinds))
            if (strcmp(end + 1, kind->name) == 0 &&
                g_hash_table_contains(names, gb_intern("%.*s_%s", stem, name, kind->witness)))
                json_object_update_new(row, json_pack("{ss ss ss#}", "run_type", "aggregate",
                                                      "aggregate_name", kind->name, "run_name",
                                                      name, stem));
    }
}

gb_status gb_read_google_benchmark(const json_t *document, GArray *readings) {
    const json_t *rows = json_object_get(document, "benchmarks");
    mark_old_aggregates(rows);
    g_autoptr(GHashTable) best_rows = g_hash_table_new(g_str_hash, g_str_equal);
    if (find_best_rows(rows, best_rows))
        return gb_failure();
    GB_EACH_ITEM (row, rows) {
        if (rank_of(row) > 0 &&
            rank_of(row) == rank_of(g_hash_table_lookup(best_rows, name_of(row))) &&
            add_row(json_object_get(document, "context"), row, readings))
            return gb_failure();
    }
    return GB_OK;
}
