/* Google Benchmark's JSON. Its tools take each row as an independent sample, so a row is one
 * process's median. They would read a failure's row as a time of 0, so failures are listed apart.
 */
#include "format/table.h"
#include "report/export/export.h"
#include "results/query.h"

static json_t *text_json(const char *text) {
    gb_cell cell = gb_text_cell(text);
    return cell.text ? gb_cell_json(&cell) : json_string("");
}

/* Drivers give the size of the last level, and not which level that is. */
static gb_status add_caches(gb_stored_run run, json_t *caches) {
    gb_rows *rows = gb_store_query(run.store, GB_QUERY_DEVICES, run.id);
    while (gb_rows_next(rows)) {
        json_int_t size = gb_row_integer(rows, "cache_bytes");
        json_int_t units = gb_row_integer(rows, "compute_units");
        if (size > 0)
            json_array_append_new(caches,
                                  json_pack("{sssisIsIso}", "type", "Unified", "level",
                                            gb_row_integer(rows, "is_cpu") ? 3 : 2, "size", size,
                                            "num_sharing", units > 0 ? units : 1, "device",
                                            text_json(gb_row_text(rows, "device"))));
    }
    return gb_rows_close(rows);
}

static gb_status add_context(gb_stored_run run, json_t *context) {
    static const char *const fields[][2] = {{"date", "started"},
                                            {"host_name", "host"},
                                            {"executable", "command"},
                                            {"gpubench_version", "version"},
                                            {"gpubench_run", "uuid"}};
    gb_rows *rows = gb_store_query(run.store, GB_QUERY_RUN, run.id);
    while (gb_rows_next(rows)) {
        for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
            json_object_set_new(context, fields[i][0], text_json(gb_row_text(rows, fields[i][1])));
        json_int_t threads = gb_row_integer(rows, "threads");
        json_object_set_new(context, "num_cpus", json_integer(threads > 0 ? threads : 1));
    }
    json_t *caches = json_array();
    json_object_set_new(context, "caches", caches);
    return gb_rows_close(rows) ? gb_failure() : add_caches(run, caches);
}

static gb_status add_processes(const gb_entry *entry, json_int_t family, json_t *benchmarks) {
    size_t first = json_array_size(benchmarks);
    gb_rows *rows =
        gb_store_query(entry->run->stored.store, GB_QUERY_PROCESS_TIMES, entry->record->id);
    while (gb_rows_next(rows)) {
        double time = gb_row_real(rows, "median_ns");
        json_int_t repetitions = gb_row_integer(rows, "repetitions");
        json_array_append_new(
            benchmarks,
            json_pack("{sssIsisssssIsisIsfsfssso}", "name", entry->full_name, "family_index",
                      family, "per_family_instance_index", 0, "run_name", entry->full_name,
                      "run_type", "iteration", "repetition_index",
                      (json_int_t)(json_array_size(benchmarks) - first), "threads", 1, "iterations",
                      repetitions > 0 ? repetitions : 1, "real_time", time, "cpu_time", time,
                      "time_unit", "ns", "label", text_json(entry->record->promise)));
    }
    for (size_t i = first; i < json_array_size(benchmarks); i++)
        json_object_set_new(json_array_get(benchmarks, i), "repetitions",
                            json_integer((json_int_t)(json_array_size(benchmarks) - first)));
    return gb_rows_close(rows);
}

gb_status gb_export_gbench(const gb_export *job) {
    const gb_study *study = job->study;
    json_t *context = json_object(), *benchmarks = json_array(), *untimed = json_array();
    json_t *root =
        json_pack("{sososo}", "context", context, "benchmarks", benchmarks, "untimed", untimed);
    gb_status status = add_context(study->runs->stored, context);
    json_int_t family = 0;
    for (const gb_entry *entry = study->entries;
         !status && entry < study->entries + study->entry_count; entry++) {
        if (entry->remark)
            json_array_append_new(untimed, json_pack("{ssssso}", "name", entry->full_name, "status",
                                                     gb_result_name(entry->record->result),
                                                     "message", text_json(entry->record->message)));
        else
            status = add_processes(entry, family++, benchmarks);
    }
    gb_print_json(root, job->out);
    return status;
}
