/* Moves runs between databases: whole, into a pool of processes, or as shards of one. */
#include "base/status.h"
#include "results/sql.h"

static gb_status copy_run_row(gb_stored_run source, gb_run_record record, gb_stored_run *target) {
    g_autoptr(GArray) files = NULL;
    gb_status status = gb_load_kernel_files(source, &files);
    record.kernel_files = files;
    return status ? status : gb_insert_run(target->store, &record, &target->id);
}

/* A shard of 0 stands for all. */
static gb_status copy_measurements(gb_stored_run source, gb_stored_run target, int shard) {
    g_autoptr(GArray) all = NULL;
    gb_status status = gb_load_stored(source, &all);
    for (size_t i = 0; i < all->len && !status; i++) {
        gb_measurement_record *each = gb_measurement_at(all, i);
        if (shard && each->shard && each->shard != shard)
            continue;
        each->shard = shard ? shard : each->shard;
        if (gb_load_details(source.store, each, GB_WITH_ALL) ||
            gb_insert_measurement(target.store, target.id, *each))
            status = gb_failure();
        gb_free_details(each);
    }
    return status;
}

static gb_status copy_whole_run(gb_stored_run source, gb_stored_run *target) {
    gb_run_record record;
    g_autoptr(GArray) shards = NULL;
    bool failed =
        gb_load_run(source, &record) || copy_run_row(source, record, target) ||
        copy_measurements(source, *target, 0) ||
        gb_sql_select_of(source.store, &gb_shard_type, source.id, &shards) ||
        gb_sql_append(target->store, &gb_shard_type, target->id, shards->data, shards->len);
    return failed ? gb_failure() : GB_OK;
}

gb_status gb_store_copy_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id) {
    gb_stored_run copy = {target, GB_NONE};
    bool failed = gb_sql_begin(target) || copy_whole_run((gb_stored_run){source, source_id}, &copy);
    *id = copy.id;
    return gb_sql_end(target, failed);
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
    run.processes = GB_NONE;
    run.ended = NULL;
    run.exit_status = GB_NONE;
    gb_status status = copy_run_row(first, run, &pool);
    *id = pool.id;
    return gb_sql_end(target, status);
}

/* One failure among many processes fails them all, and a wrong result outranks the others. */
static void join_results(gb_measurement_record *pooled, const gb_measurement_record *added) {
    bool is_ok = pooled->result == GB_RESULT_OK;
    bool is_first_wrong = added->result == GB_RESULT_WRONG && pooled->result != GB_RESULT_WRONG;
    if (added->result != GB_RESULT_OK && (is_ok || is_first_wrong)) {
        pooled->result = added->result;
        pooled->message = added->message;
    } else if (is_ok && strcmp(pooled->promise, "reproducible") == 0 && *pooled->digest &&
               *added->digest && strcmp(pooled->digest, added->digest) != 0) {
        pooled->result = GB_RESULT_WRONG;
        pooled->message = gb_intern(
            "promised the same bits, but a later process gave the digest %s", added->digest);
    }
    pooled->is_uncompared &= !*added->digest;
    pooled->is_disturbed |= added->is_disturbed;
    if (pooled->result != GB_RESULT_OK)
        pooled->median = pooled->median_low = pooled->median_high = pooled->iteration_time = NAN;
}

static void renumber_process(gb_measurement_record *measurement, int number) {
    for (gb_detail_list which = 0; which < GB_DETAIL_LISTS; which++) {
        const gb_field *field = gb_find_field(&gb_detail_types[which], "process");
        const GArray *list = *gb_detail_list_of(measurement, which);
        for (size_t i = 0; field && i < list->len; i++) {
            int *process = (int *)((char *)list->data + i * gb_detail_types[which].size +
                                   field->member.offset);
            *process = *process == GB_NONE ? GB_NONE : number;
        }
    }
}

static gb_status add_process(gb_store *store, gb_measurement_record *pooled,
                             gb_measurement_record *added) {
    static const char *const times[] = {"datapoints", "repetitions", "metrics"};
    int64_t last = GB_NONE;
    if (gb_sql_run(store, "SELECT max(process) FROM processes WHERE measurement_id = ?",
                   GB_ID(pooled->id), &last))
        return gb_failure();
    join_results(pooled, added);
    renumber_process(added, (int)last + 1);
    added->result = pooled->result;
    g_array_set_size(added->metrics, 0); /* the pool keeps those of its first run */
    if (gb_sql_update(store, &gb_measurement_type, pooled, pooled->id) ||
        gb_insert_details(store, pooled->id, added))
        return gb_failure();
    for (size_t i = 0; i < G_N_ELEMENTS(times) && pooled->result != GB_RESULT_OK; i++)
        if (gb_sql_run(store, gb_intern("DELETE FROM %s WHERE measurement_id = ?", times[i]),
                       GB_ID(pooled->id), NULL))
            return gb_failure();
    return GB_OK;
}

static gb_status pool_measurement(gb_stored_run pool, const GArray *known,
                                  gb_measurement_record *added) {
    if (gb_intern_case_and_device(pool.store, added))
        return gb_failure();
    GB_EACH_IN (gb_measurement_record, pooled, known) {
        if (pooled->case_id == added->case_id && strcmp(pooled->variant, added->variant) == 0 &&
            strcmp(pooled->device->id, added->device->id) == 0 &&
            strcmp(pooled->settings, added->settings) == 0)
            return add_process(pool.store, pooled, added);
    }
    return gb_insert_measurement(pool.store, pool.id, *added);
}

gb_status gb_store_pool_run(gb_store *source, int64_t source_id, gb_store *target, int64_t id) {
    const gb_stored_run pool = {target, id};
    if (gb_sql_begin(target))
        return gb_failure();
    g_autoptr(GArray) known = NULL, added = NULL;
    bool failed =
        gb_load_stored(pool, &known) || gb_load_stored((gb_stored_run){source, source_id}, &added);
    for (size_t i = 0; !failed && i < added->len; i++) {
        gb_measurement_record *each = gb_measurement_at(added, i);
        failed = gb_load_details(source, each, GB_WITH_ALL) || pool_measurement(pool, known, each);
        gb_free_details(each);
    }
    return gb_sql_end(target, failed);
}

static gb_status summarise_again(gb_store *store, gb_measurement_record *pooled) {
    if (pooled->process_count < 2 || !gb_is_ok(pooled))
        return GB_OK;
    gb_status status = gb_load_details(store, pooled, GB_WITH_TIMES | GB_WITH_PROCESSES);
    gb_summarise(pooled);
    pooled->iteration_time = gb_iteration_time(pooled);
    gb_free_details(pooled);
    return status ? status : gb_sql_update(store, &gb_measurement_type, pooled, pooled->id);
}

static gb_status end_pool(gb_stored_run pool) {
    g_autoptr(GArray) measurements = NULL;
    if (gb_load_stored(pool, &measurements))
        return gb_failure();
    bool is_any_wrong = false, is_any_ok = false, has_any_failed = false;
    GB_EACH_IN (gb_measurement_record, each, measurements) {
        is_any_wrong |= each->result == GB_RESULT_WRONG;
        is_any_ok |= each->result == GB_RESULT_OK;
        has_any_failed |= gb_result_is_failure(each->result);
        if (summarise_again(pool.store, each))
            return gb_failure();
    }
    /* As `run` would have exited. */
    int exit_status = is_any_wrong                   ? GB_EXIT_WRONG
                      : is_any_ok && !has_any_failed ? GB_EXIT_OK
                                                     : GB_EXIT_FAILED;
    return gb_update_run_end(pool.store, pool.id, exit_status);
}

gb_status gb_store_end_pool(gb_store *store, int64_t id) {
    return gb_sql_end(store, gb_sql_begin(store) || end_pool((gb_stored_run){store, id}));
}

/* ---- Merging databases, and the shards of a run ---- */

typedef struct {
    gb_stored_run source, target; /* the target's id is GB_NONE until it is found or made */
    gb_run_record run;            /* the source's */
    gb_merge_effect effect;
} merger;

static bool is_in_place(const merger *self) {
    return self->source.store == self->target.store;
}

static gb_status find_known(merger *self, const char *uuid) {
    static const char sql[] = "SELECT run_id FROM shards WHERE uuid = ?1 UNION ALL"
                              " SELECT id FROM runs WHERE uuid = ?1";
    return gb_sql_run(self->target.store, sql, GB_VALUES(gb_text_cell(uuid)), &self->target.id);
}

/* A shard in the target itself moves, and its own run is then gone, unless that became the whole.
 */
static gb_status move_shard(const merger *self, int shard) {
    static const char move[] = "UPDATE measurements SET run_id = ?2, shard = ?3 WHERE run_id = ?1";
    const gb_cell values[] = {gb_integer_cell(self->source.id), gb_integer_cell(self->target.id),
                              gb_integer_cell(shard)};
    if (gb_sql_run(self->target.store, move, values, NULL))
        return gb_failure();
    return gb_sql_run(self->target.store, "DELETE FROM runs WHERE id = ?1 AND id != ?2", values,
                      NULL);
}

/* Makes the run that shards join, with the environment of the first. */
static gb_status begin_whole(merger *self, const gb_shard_record *part) {
    gb_run_record whole = self->run;
    whole.shard = 0;
    whole.ended = NULL;
    whole.exit_status = GB_NONE;
    if (is_in_place(self)) {
        self->target.id = self->source.id;
        return gb_sql_update(self->target.store, &gb_run_type, &whole, self->target.id);
    }
    whole.uuid = part->uuid;
    return copy_run_row(self->source, whole, &self->target);
}

/* The run ends when its last shard has come, with the worst of their exit statuses. */
static gb_status add_shard(const merger *self, gb_shard_record part) {
    static const char retire[] = "UPDATE shards SET is_replaced = 1 WHERE run_id = ? AND shard = ?";
    static const char drop[] = "DELETE FROM measurements WHERE run_id = ? AND shard = ?";
    static const char end[] =
        "UPDATE runs SET (ended, exit_status) = (SELECT max(ended), CASE WHEN sum(exit_status = 1)"
        " THEN 1 ELSE max(exit_status) END FROM shards WHERE run_id = ?1 AND NOT is_replaced)"
        " WHERE id = ?1 AND shards = (SELECT count(DISTINCT shard) FROM shards WHERE run_id = ?1)";
    gb_store *store = self->target.store;
    const gb_cell place[] = {gb_integer_cell(self->target.id), gb_integer_cell(part.shard)};
    if (gb_sql_run(store, retire, place, NULL) || gb_sql_run(store, drop, place, NULL) ||
        gb_sql_append(store, &gb_shard_type, self->target.id, &part, 1) ||
        (is_in_place(self) ? move_shard(self, part.shard)
                           : copy_measurements(self->source, self->target, part.shard)))
        return gb_failure();
    return gb_sql_run(store, end, place, NULL);
}

/* The part is the source's run itself, or one of the shards that it was joined from. */
static gb_status join_shard(merger *self, const gb_shard_record *part) {
    static const char find[] =
        "SELECT id FROM runs r WHERE shard IS NULL"
        " AND (selection, shards, label, build_commit, batch) IS (?, ?, ?, ?, ?)"
        " AND NOT EXISTS (SELECT * FROM shards s WHERE run_id = id AND s.shard = ?"
        "  AND NOT is_replaced AND (s.exit_status != 3 OR s.started > ?7))"
        " ORDER BY abs(julianday(r.started) - julianday(?7))";
    const gb_run_record *run = &self->run;
    const gb_cell key[] = {gb_text_cell(run->selection), gb_integer_cell(run->shards),
                           gb_text_cell(run->label),     gb_text_cell(run->build_commit),
                           gb_text_cell(run->batch),     gb_integer_cell(part->shard),
                           gb_text_cell(part->started)};
    if (is_in_place(self) && run->shard)
        self->target.id = GB_NONE;
    else if (find_known(self, part->uuid))
        return gb_failure();
    if (self->target.id != GB_NONE)
        return GB_OK;
    self->effect = *part->ended ? GB_MERGE_ADDED : GB_MERGE_UNFINISHED;
    if (self->effect == GB_MERGE_UNFINISHED)
        return GB_OK;
    if (gb_sql_run(self->target.store, find, key, &self->target.id) ||
        (self->target.id == GB_NONE && begin_whole(self, part)))
        return gb_failure();
    return add_shard(self, *part);
}

static gb_status join_shards(merger *self) {
    const gb_run_record *run = &self->run;
    if (run->shard)
        return join_shard(self, &(gb_shard_record){run->shard, run->uuid, run->host, run->started,
                                                   run->ended, run->exit_status, false});
    g_autoptr(GArray) parts = NULL;
    gb_status status = gb_load_shards(self->source, &parts);
    for (size_t i = 0; i < parts->len && !status; i++)
        status = join_shard(self, (gb_shard_record *)parts->data + i);
    return status;
}

/* A copy that was taken while the run was under way gives way to one that has got further. */
static gb_status drop_if_behind(merger *self) {
    static const char drop[] =
        "DELETE FROM runs WHERE id = ?1 AND uuid = ?2 AND ended IS NULL AND (?3 IS NOT NULL OR"
        " ?4 > (SELECT count(*) FROM measurements WHERE run_id = ?1))";
    if (gb_sql_run(self->target.store, drop,
                   GB_VALUES(gb_integer_cell(self->target.id), gb_text_cell(self->run.uuid),
                             gb_text_cell(self->run.ended), gb_integer_cell(self->run.results)),
                   NULL))
        return gb_failure();
    if (sqlite3_changes(self->target.store->db))
        self->target.id = GB_NONE;
    return GB_OK;
}

static gb_status merge(merger *self) {
    int64_t id = GB_NONE;
    if (gb_sql_run(self->source.store, "SELECT id FROM runs WHERE id = ?", GB_ID(self->source.id),
                   &id))
        return gb_failure();
    /* Another merge may have joined it to a run in the meantime. */
    if (id == GB_NONE)
        return GB_OK;
    if (gb_load_run(self->source, &self->run))
        return gb_failure();
    if (self->run.shards)
        return join_shards(self);
    if (find_known(self, self->run.uuid) || (self->target.id != GB_NONE && drop_if_behind(self)))
        return gb_failure();
    if (self->target.id != GB_NONE)
        return GB_OK;
    self->effect = GB_MERGE_ADDED;
    return copy_whole_run(self->source, &self->target);
}

gb_status gb_store_merge_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id,
                             gb_merge_effect *effect) {
    merger self = {{source, source_id}, {target, GB_NONE}, .effect = GB_MERGE_KNOWN};
    bool failed = gb_sql_begin(target) || merge(&self);
    *id = self.target.id;
    *effect = self.effect;
    return gb_sql_end(target, failed);
}

gb_status gb_store_merge_tunings(gb_store *source, gb_store *target) {
    if (gb_sql_begin(target))
        return gb_failure();
    g_autoptr(GArray) tunings = NULL;
    gb_status status = gb_load_tunings(source, &tunings);
    for (size_t i = 0; i < tunings->len && !status; i++) {
        gb_measurement_record *each = gb_measurement_at(tunings, i);
        if (gb_intern_case_and_device(target, each) ||
            gb_sql_intern(target, &gb_tuning_type, each, &each->id))
            status = gb_failure();
    }
    return gb_sql_end(target, status);
}
