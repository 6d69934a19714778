#include "results/store.h"

#include <inttypes.h>

#include "format/format.h"
#include "results/sql.h"

#define JOIN_CASE " JOIN cases c ON c.id = m.case_id"
#define MEASUREMENTS                                                                               \
    "measurements m" JOIN_CASE " JOIN devices d ON d.id = m.device_id"                             \
    " JOIN runs r ON r.id = m.run_id"

#define IN_HISTORY "m.median_ns > 0 AND NOT m.disturbed AND r.role IS NOT 'baseline'"
#define SERIES                                                                                     \
    "m.case_id, m.variant, m.settings, d.backend, d.platform, r.flushes_cache, " GB_HARDWARE_SQL

/* Gives the only record that was found, which the store then keeps. */
static gb_status load_one(gb_store *store, const gb_record_type *type, bool with_figures,
                          const char *source, const gb_cell *values, const void **record) {
    GArray *found = NULL;
    gb_status status = gb_sql_select(store, type, with_figures, source, values, &found);
    bool is_found = found->len;
    *record = gb_keep(store->memory, g_array_free(found, false));
    if (status || is_found)
        return status;
    return gb_fail(GB_FAILED, "%s %" PRId64 " is no longer in %s",
                   type == &gb_run_type ? "run" : "device", values->integer, store->path);
}

gb_status gb_load_run(gb_stored_run run, gb_run_record *record) {
    const void *loaded = NULL;
    if (load_one(run.store, &gb_run_type, true, "run_summaries m WHERE id = ?", GB_ID(run.id),
                 &loaded))
        return gb_failure();
    *record = *(const gb_run_record *)loaded;
    return GB_OK;
}

gb_status gb_load_runs(gb_store *store, GArray **runs) {
    return gb_sql_select(store, &gb_run_type, true, "run_summaries m ORDER BY id", NULL, runs);
}

gb_status gb_load_kernel_files(gb_stored_run run, GArray **files) {
    return gb_sql_select_of(run.store, &gb_kernel_file_type, run.id, files);
}

gb_status gb_load_shards(gb_stored_run run, GArray **shards) {
    return gb_sql_select(run.store, &gb_shard_type, false,
                         "shards m WHERE run_id = ? AND NOT is_replaced ORDER BY shard",
                         GB_ID(run.id), shards);
}

gb_status gb_load_ceilings(gb_store *store, int64_t device_id, GArray **ceilings) {
    return gb_sql_select_of(store, &gb_ceiling_type, device_id, ceilings);
}

gb_status gb_find_previous_run(gb_stored_run run, int64_t *id) {
    static const char sql[] =
        "SELECT old.run_id FROM measurements new JOIN measurements old"
        " USING (case_id, variant, device) WHERE new.run_id = ?1 AND old.run_id < ?1"
        " AND old.settings IS new.settings AND old.median_ns > 0 ORDER BY old.run_id DESC LIMIT 1";
    return gb_sql_run(run.store, sql, GB_ID(run.id), id);
}

/* Loads a run or device once for all the records that point to it. */
static gb_status load_shared(gb_store *store, const gb_record_type *type, int64_t id,
                             const char *name, const void **record) {
    g_autofree char *key = g_strdup_printf("%s %" PRId64 " %s", type->table, id, name);
    *record = g_hash_table_lookup(store->loaded, key);
    if (*record)
        return GB_OK;
    if (load_one(store, type, false,
                 gb_intern("(SELECT *, ?2 AS device FROM %s) m WHERE id = ?1", type->table),
                 GB_VALUES(gb_integer_cell(id), gb_text_cell(name)), record))
        return gb_failure();
    g_hash_table_insert(store->loaded, g_steal_pointer(&key), (void *)*record);
    return GB_OK;
}

static gb_status complete(gb_store *store, json_t *noted, gb_measurement_record *each) {
    const void *device = NULL, *run = NULL;
    if (load_shared(store, &gb_device_type, each->device_id, each->device_option, &device) ||
        (each->run_id && load_shared(store, &gb_run_type, each->run_id, "", &run)))
        return gb_failure();
    each->run = run;
    each->device = device;
    each->device_name = each->device->name;
    each->device_label = gb_label_device(device);
    each->variant_label = gb_label_variant(each->variant, gb_settings_with_defaults(noted, each));
    return GB_OK;
}

/* On a failure the list is empty, so that nobody meets a record without its device. */
static gb_status load(gb_store *store, const gb_record_type *type, bool with_figures,
                      const char *source, const gb_cell *values, GArray **measurements) {
    bool failed = gb_sql_select(store, type, with_figures, source, values, measurements);
    json_auto_t *noted = json_object();
    GB_EACH_IN (gb_measurement_record, each, *measurements)
        gb_note_settings(noted, each);
    GB_EACH_IN (gb_measurement_record, each, *measurements)
        failed = failed || complete(store, noted, each);
    if (failed)
        g_array_set_size(*measurements, 0);
    return failed ? gb_failure() : GB_OK;
}

gb_status gb_load_stored(gb_stored_run run, GArray **measurements) {
    return load(run.store, &gb_measurement_type, false,
                MEASUREMENTS " WHERE m.run_id = ? ORDER BY m.id", GB_ID(run.id), measurements);
}

gb_status gb_load_by_case(gb_stored_run run, GArray **measurements) {
    return load(run.store, &gb_measurement_type, true,
                MEASUREMENTS " JOIN results f ON f.measurement_id = m.id WHERE m.run_id = ?"
                             " ORDER BY min(m.id) OVER (PARTITION BY c.name), m.id",
                GB_ID(run.id), measurements);
}

gb_status gb_check_selector_on_runs(const gb_selector *selector, const gb_stored_run *runs,
                                    size_t count) {
    if (!selector->case_glob && !selector->variants && !selector->devices)
        return GB_OK;
    g_autoptr(GArray) all = GB_ARRAY_OF(gb_measurement_record);
    char ids[256] = "";
    GB_EACH (run, runs, count) {
        g_autoptr(GArray) own = NULL;
        if (gb_load_stored(*run, &own))
            return gb_failure();
        g_array_append_vals(all, own->data, own->len);
        gb_append_text(ids, sizeof ids, "%s%" PRId64, *ids ? ", " : "", run->id);
    }
    return gb_select(selector, all)
               ? gb_fail(GB_BAD_INPUT, "run%s %s: %s", gb_plural(count), ids, gb_error_message())
               : GB_OK;
}

gb_status gb_load_devices(gb_stored_run run, GArray **devices) {
    return gb_sql_select(
        run.store, &gb_device_type, false,
        "devices m JOIN (SELECT device_id AS id, device, min(id) AS first FROM measurements"
        " WHERE run_id = ? GROUP BY 1, 2) USING (id) ORDER BY first",
        GB_ID(run.id), devices);
}

gb_status gb_load_series(gb_store *store, GArray **newest) {
    return load(store, &gb_measurement_type, false,
                MEASUREMENTS " WHERE m.id IN (SELECT max(m.id) FROM " MEASUREMENTS
                             " WHERE " IN_HISTORY " GROUP BY " SERIES ") ORDER BY m.case_id, m.id",
                NULL, newest);
}

gb_status gb_load_history(gb_store *store, int64_t measurement_id, GArray **measurements) {
    return load(store, &gb_measurement_type, false,
                MEASUREMENTS
                " WHERE m.id IN (SELECT min(m.id) FROM " MEASUREMENTS " WHERE " IN_HISTORY
                " AND m.case_id = (SELECT case_id FROM measurements WHERE id = ?1)"
                " AND (" SERIES ") IS (SELECT " SERIES " FROM " MEASUREMENTS " WHERE m.id = ?1)"
                " GROUP BY m.run_id ORDER BY m.run_id DESC LIMIT 1000) ORDER BY m.run_id",
                GB_ID(measurement_id), measurements);
}

gb_status gb_load_imported(gb_store *store, GArray **measurements) {
    return load(store, &gb_measurement_type, false,
                MEASUREMENTS " WHERE m.id IN (SELECT max(id) FROM measurements"
                             " WHERE executable IS NOT NULL GROUP BY case_id) ORDER BY m.case_id",
                NULL, measurements);
}

gb_status gb_load_tuned_shapes(gb_store *store, GArray **shapes) {
    return load(store, &gb_tuning_type, false, "tuned_shapes m" JOIN_CASE " ORDER BY c.id, m.id",
                NULL, shapes);
}

gb_status gb_load_tunings(gb_store *store, GArray **tunings) {
    return load(store, &gb_tuning_type, false, "tunings m" JOIN_CASE " ORDER BY m.id", NULL,
                tunings);
}

gb_status gb_load_details(gb_store *store, gb_measurement_record *measurement, unsigned lists) {
    gb_start_details(measurement);
    for (gb_detail_list each = 0; each < GB_DETAIL_LISTS; each++) {
        if (!(lists & 1U << each))
            continue;
        GArray **list = gb_detail_list_of(measurement, each);
        g_array_unref(*list);
        if (gb_sql_select_of(store, &gb_detail_types[each], measurement->id, list))
            return gb_failure();
    }
    return GB_OK;
}

/* Built here because SQLite's own JSON keeps only 15 digits. */
static gb_status load_final_metrics(gb_store *store, gb_measurement_record *measurement) {
    g_autoptr(GArray) list = NULL;
    gb_status status =
        gb_sql_select(store, &gb_detail_types[GB_METRICS], false,
                      "metrics m WHERE measurement_id = ? AND iteration IS NULL ORDER BY sequence",
                      GB_ID(measurement->id), &list);
    json_auto_t *metrics = json_object();
    GB_EACH_IN (const gb_metric_record, metric, list) {
        g_autofree char *name = gb_valid_utf8(metric->name);
        gb_cell value = gb_real_cell(metric->value, 0);
        json_object_set_new(metrics, name, gb_cell_json(&value));
    }
    measurement->convergence.metrics = gb_intern_owned(json_dumps(metrics, JSON_COMPACT));
    return status;
}

gb_status gb_load_convergence(gb_store *store, gb_measurement_record *measurement) {
    gb_convergence *convergence = &measurement->convergence;
    if (convergence->metrics && *convergence->metrics)
        return GB_OK;
    *convergence = (gb_convergence){.best = NAN, .iteration = GB_NONE, .time = NAN};
    g_autoptr(GArray) found = NULL;
    if (*measurement->objective && !measurement->is_unconverged &&
        gb_sql_select(store, &gb_convergence_type, false,
                      "objective_times m WHERE measurement_id = ?", GB_ID(measurement->id), &found))
        return gb_failure();
    if (found && found->len)
        *convergence = g_array_index(found, gb_convergence, 0);
    return load_final_metrics(store, measurement);
}

gb_status gb_load_profile(gb_store *store, const gb_measurement_record *measurement,
                          GPtrArray *memory, gb_profile *profile) {
    /* Each process has a checking pass of its own, and the largest error counts. */
    static const char checks[] =
        "diffs m WHERE measurement_id = ? AND repetition IS NULL AND iteration >= 0"
        " GROUP BY iteration, output ORDER BY min(sequence)";
    gb_measurement_record details = {.id = measurement->id,
                                     .result = measurement->result,
                                     .objective = measurement->objective,
                                     .clock = measurement->clock};
    GArray *errors = NULL;
    bool failed = gb_sql_select(store, &gb_error_type, false, checks, GB_ID(details.id), &errors) ||
                  gb_load_details(store, &details,
                                  GB_WITH_TIMES | (*details.objective ? GB_WITH_METRICS : 0));
    profile->error_count = errors->len;
    profile->errors = gb_keep(memory, g_array_free(errors, false));
    if (!failed)
        gb_profile_times(&details, memory, profile);
    gb_free_details(&details);
    return failed ? gb_failure() : GB_OK;
}
