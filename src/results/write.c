/* Writes runs, measurements and tunings. */
#include <inttypes.h>

#include "results/sql.h"

/* As SQLite writes a time: "2026-01-31T23:59:59.999Z".  */
static const char *now(void) {
    g_autoptr(GDateTime) time = g_date_time_new_now_utc();
    g_autofree char *seconds = g_date_time_format(time, "%FT%T");
    return gb_intern("%s.%03dZ", seconds, g_date_time_get_microsecond(time) / 1000);
}

/* Of version 4. GLib's would come out the same in processes that were forked. */
static const char *new_uuid(void) {
    uint16_t parts[8];
    sqlite3_randomness(sizeof parts, parts);
    return gb_intern("%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", parts[0], parts[1], parts[2],
                     parts[3] >> 4, 0x8000 | parts[4] >> 2, parts[5], parts[6], parts[7]);
}

gb_status gb_insert_run(gb_store *store, const gb_run_record *run, int64_t *id) {
    if (gb_sql_insert(store, &gb_run_type, run, id))
        return gb_failure();
    const GArray *files = run->kernel_files;
    return files ? gb_sql_append(store, &gb_kernel_file_type, *id, files->data, files->len) : GB_OK;
}

gb_status gb_store_begin_run(gb_store *store, const gb_run_record *run, int64_t *run_id) {
    const char *uuid = new_uuid();
    gb_store_claim_run(store, uuid);
    if (gb_sql_begin(store))
        return gb_failure();
    gb_run_record begun = *run;
    begun.uuid = uuid;
    begun.started = now();
    begun.ended = NULL;
    begun.exit_status = GB_NONE;
    begun.shard = run->shards ? run->shard : 0;
    return gb_sql_end(store, gb_insert_run(store, &begun, run_id));
}

gb_status gb_update_run_end(gb_store *store, int64_t run_id, int exit_status) {
    if (gb_sql_run(
            store, "UPDATE runs SET ended = ?, exit_status = ? WHERE id = ?",
            GB_VALUES(gb_text_cell(now()), gb_integer_cell(exit_status), gb_integer_cell(run_id)),
            NULL))
        return gb_failure();
    if (sqlite3_changes(store->db) == 0)
        return gb_fail(GB_FAILED, "run %" PRId64 " is no longer in %s", run_id, store->path);
    return GB_OK;
}

gb_status gb_store_end_run(gb_store *store, int64_t run_id, int exit_status) {
    return gb_sql_end(store, gb_sql_begin(store) || gb_update_run_end(store, run_id, exit_status));
}

gb_status gb_intern_case_and_device(gb_store *store, gb_measurement_record *measurement) {
    measurement->device_option = measurement->device->id;
    if (gb_sql_intern(store, &gb_case_type, measurement, &measurement->case_id))
        return gb_failure();
    return gb_sql_intern(store, &gb_device_type, measurement->device, &measurement->device_id);
}

gb_status gb_insert_measurement(gb_store *store, int64_t run_id,
                                gb_measurement_record measurement) {
    static const char clear[] = "UPDATE processes SET median_ns = NULL WHERE measurement_id = ?";
    measurement.run_id = run_id;
    if (gb_intern_case_and_device(store, &measurement) ||
        gb_sql_insert(store, &gb_measurement_type, &measurement, &measurement.id))
        return gb_failure();
    for (gb_detail_list each = 0; each < GB_DETAIL_LISTS; each++) {
        const GArray *list = *gb_detail_list_of(&measurement, each);
        if (list &&
            gb_sql_append(store, &gb_detail_types[each], measurement.id, list->data, list->len))
            return gb_failure();
    }
    return gb_is_ok(&measurement) ? GB_OK : gb_sql_run(store, clear, GB_ID(measurement.id), NULL);
}

gb_status gb_insert_new_measurement(gb_stored_run run, gb_measurement_record row) {
    if (row.result != GB_RESULT_OK) {
        row.median = row.median_low = row.median_high = NAN;
        row.iterations = row.iterations ? row.iterations : GB_NONE;
    }
    row.iteration_time = row.median >= 0 ? gb_iteration_time(&row) : NAN;
    row.shard = 0;
    return gb_insert_measurement(run.store, run.id, row);
}

gb_status gb_store_add_measurement(gb_store *store, int64_t run_id,
                                   const gb_measurement_record *measurement) {
    return gb_sql_end(store,
                      gb_sql_begin(store) ||
                          gb_insert_new_measurement((gb_stored_run){store, run_id}, *measurement));
}

gb_status gb_store_mark_compared(gb_store *store, int64_t run_id,
                                 const gb_measurement_record *like) {
    static const char sql[] =
        "UPDATE measurements SET uncompared = 0 WHERE uncompared AND run_id = ?1 AND variant = ?2 "
        "AND digest = ?3 AND case_id IN (SELECT id FROM cases WHERE name = ?4)";
    const gb_cell values[] = {gb_integer_cell(run_id), gb_text_cell(like->variant),
                              gb_text_cell(like->digest), gb_text_cell(like->problem.name)};
    return gb_sql_end(store, gb_sql_begin(store) || gb_sql_run(store, sql, values, NULL));
}

gb_status gb_store_add_tuning(gb_store *store, const gb_measurement_record *winner,
                              gb_tuning_record tuning) {
    gb_measurement_record row = *winner;
    row.tuning = tuning;
    row.tuning.found = now();
    return gb_sql_end(store, gb_sql_begin(store) || gb_intern_case_and_device(store, &row) ||
                                 gb_sql_insert(store, &gb_tuning_type, &row, &row.id));
}
