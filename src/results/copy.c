#include <math.h>
#include <string.h>

#include "results/load.h"
#include "results/sql.h"
#include "results/store.h"
#include "results/summary.h"

gb_status gb_copy_run_row(gb_stored_run source, gb_run_record record, gb_stored_run *target) {
    gb_status status = gb_load_kernel_files(source, &record.kernel_files);
    if (!status)
        status = gb_insert_run(target->store, &record, &target->id);
    gb_list_free(&record.kernel_files);
    return status;
}

gb_status gb_copy_measurements(gb_stored_run source, gb_stored_run target, int shard) {
    gb_list all;
    gb_status status = gb_load_stored(source, &all);
    for (size_t i = 0; i < all.count && !status; i++) {
        gb_measurement_record *each = gb_measurement_at(&all, i);
        if (shard && each->shard && each->shard != shard)
            continue;
        each->shard = shard ? shard : each->shard;
        if (gb_load_details(source.store, each, GB_WITH_ALL) ||
            gb_insert_measurement(target.store, target.id, *each))
            status = gb_failure();
        gb_free_details(each);
    }
    gb_list_free(&all);
    return status;
}

gb_status gb_copy_whole_run(gb_stored_run source, gb_stored_run *target) {
    gb_run_record record;
    gb_list shards = {0};
    bool failed = gb_load_run(source, &record) || gb_copy_run_row(source, record, target) ||
                  gb_copy_measurements(source, *target, 0) ||
                  gb_sql_select_of(source.store, &gb_shard_type, source.id, &shards) ||
                  gb_sql_append(target->store, &gb_shard_type, target->id, &shards);
    gb_list_free(&shards);
    return failed ? gb_failure() : GB_OK;
}

gb_status gb_store_copy_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id) {
    gb_stored_run copy = {target, GB_NONE};
    if (gb_sql_begin(target))
        return gb_failure();
    gb_status status = gb_copy_whole_run((gb_stored_run){source, source_id}, &copy);
    *id = copy.id;
    return gb_sql_end(target, status);
}

gb_status gb_store_begin_pool(gb_store *source, int64_t source_id, gb_store *target,
                              const gb_pool_record *record, int64_t *id) {
    gb_stored_run first = {source, source_id}, pool = {target, GB_NONE};
    gb_run_record run;
    if (gb_load_run(first, &run) || gb_sql_begin(target))
        return gb_failure();
    run.role = record->role;
    run.label = record->label;
    run.command = record->command;
    run.shard = run.shards = 0;
    run.ended = NULL;
    run.exit_status = GB_NONE;
    gb_status status = gb_copy_run_row(first, run, &pool);
    *id = pool.id;
    return gb_sql_end(target, status);
}

/* One failure among many processes fails them all, and a wrong result outranks the others. */
static void join_results(gb_store *store, gb_measurement_record *pooled,
                         const gb_measurement_record *added) {
    bool is_ok = pooled->result == GB_RESULT_OK;
    bool is_first_wrong = added->result == GB_RESULT_WRONG && pooled->result != GB_RESULT_WRONG;
    if (added->result != GB_RESULT_OK && (is_ok || is_first_wrong)) {
        pooled->result = added->result;
        pooled->message = added->message;
    } else if (is_ok && strcmp(pooled->promise, "reproducible") == 0 && *pooled->digest &&
               *added->digest && strcmp(pooled->digest, added->digest) != 0) {
        char *message = g_strdup_printf(
            "promised the same bits, but a later process gave the digest %s", added->digest);
        pooled->result = GB_RESULT_WRONG;
        pooled->message = g_string_chunk_insert(store->texts, message);
        g_free(message);
    }
    pooled->is_disturbed |= added->is_disturbed;
    if (pooled->result != GB_RESULT_OK)
        pooled->median = pooled->median_low = pooled->median_high = pooled->iteration_time = NAN;
}

static void renumber_processes(gb_measurement_record *measurement, int first) {
    for (gb_detail_list which = 0; which < GB_DETAIL_LISTS; which++) {
        const gb_field *field = gb_find_field(&gb_detail_types[which], "process");
        const gb_list *list = gb_detail_list_of(measurement, which);
        for (size_t i = 0; field && i < list->count; i++) {
            int *process =
                (int *)((char *)list->items + i * list->item_size + field->member.offset);
            *process += *process == GB_NONE ? 0 : first;
        }
    }
}

static gb_status add_processes(gb_store *store, gb_measurement_record *pooled,
                               gb_measurement_record *added) {
    static const char *const drop_times[] = {"DELETE FROM datapoints WHERE measurement_id = ?",
                                             "DELETE FROM repetitions WHERE measurement_id = ?",
                                             "DELETE FROM metrics WHERE measurement_id = ?"};
    int64_t last = GB_NONE;
    if (gb_sql_run(store, "SELECT max(process) FROM processes WHERE measurement_id = ?",
                   GB_ID(pooled->id), &last))
        return gb_failure();
    join_results(store, pooled, added);
    renumber_processes(added, (int)last + 1);
    added->result = pooled->result;
    added->metrics.count = 0; /* the pool keeps those of its first run */
    if (gb_sql_update(store, &gb_measurement_type, pooled, pooled->id) ||
        gb_insert_details(store, pooled->id, added))
        return gb_failure();
    for (size_t i = 0; i < G_N_ELEMENTS(drop_times) && pooled->result != GB_RESULT_OK; i++)
        if (gb_sql_run(store, drop_times[i], GB_ID(pooled->id), NULL))
            return gb_failure();
    return GB_OK;
}

static gb_status pool_measurement(gb_stored_run pool, const gb_list *known,
                                  gb_measurement_record *added) {
    if (gb_intern_case_and_device(pool.store, added))
        return gb_failure();
    for (size_t i = 0; i < known->count; i++) {
        gb_measurement_record *pooled = gb_measurement_at(known, i);
        if (pooled->case_id == added->case_id && strcmp(pooled->variant, added->variant) == 0 &&
            strcmp(pooled->device->id, added->device->id) == 0 &&
            strcmp(pooled->settings, added->settings) == 0)
            return add_processes(pool.store, pooled, added);
    }
    return gb_insert_measurement(pool.store, pool.id, *added);
}

gb_status gb_store_pool_run(gb_store *source, int64_t source_id, gb_store *target, int64_t id) {
    const gb_stored_run pool = {target, id};
    if (gb_sql_begin(target))
        return gb_failure();
    gb_list known = {0}, added = {0};
    bool failed =
        gb_load_stored(pool, &known) || gb_load_stored((gb_stored_run){source, source_id}, &added);
    for (size_t i = 0; i < added.count && !failed; i++) {
        gb_measurement_record *each = gb_measurement_at(&added, i);
        failed = gb_load_details(source, each, GB_WITH_ALL) || pool_measurement(pool, &known, each);
        gb_free_details(each);
    }
    gb_list_free(&added);
    gb_list_free(&known);
    return gb_sql_end(target, failed ? gb_failure() : GB_OK);
}

static gb_status summarise_again(gb_store *store, gb_measurement_record *pooled) {
    if (pooled->process_count < 2 || isnan(pooled->median))
        return GB_OK;
    gb_status status = gb_load_details(store, pooled, GB_WITH_TIMES);
    gb_summarise(pooled);
    pooled->iteration_time = gb_iteration_time(pooled);
    gb_free_details(pooled);
    return status ? status : gb_sql_update(store, &gb_measurement_type, pooled, pooled->id);
}

static gb_status end_pool(gb_stored_run pool, const gb_list *measurements) {
    bool is_any_wrong = false, is_any_ok = false, has_any_failed = false;
    for (size_t i = 0; i < measurements->count; i++) {
        gb_measurement_record *each = gb_measurement_at(measurements, i);
        is_any_wrong |= each->result == GB_RESULT_WRONG;
        is_any_ok |= each->result == GB_RESULT_OK;
        has_any_failed |= gb_result_is_failure(each->result);
        if (summarise_again(pool.store, each))
            return gb_failure();
    }
    if (gb_sql_run(pool.store, "UPDATE runs SET processes = NULL WHERE id = ?", GB_ID(pool.id),
                   NULL))
        return gb_failure();
    /* As `run` would have exited. */
    int exit_status = is_any_wrong ? 1 : is_any_ok && !has_any_failed ? 0 : 3;
    return gb_update_run_end(pool.store, pool.id, exit_status);
}

gb_status gb_store_end_pool(gb_store *store, int64_t id) {
    const gb_stored_run pool = {store, id};
    if (gb_sql_begin(store))
        return gb_failure();
    gb_list measurements;
    gb_status status =
        gb_load_stored(pool, &measurements) ? gb_failure() : end_pool(pool, &measurements);
    gb_list_free(&measurements);
    return gb_sql_end(store, status);
}
