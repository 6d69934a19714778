/* Moves runs between databases: whole, into a pool of processes, or as shards of one. */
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

gb_status gb_store_copy_run(gb_stored_run source, gb_store *target) {
    return gb_sql_end(target, gb_sql_begin(target) ||
                                  copy_whole_run(source, &(gb_stored_run){target, GB_NONE}));
}

/* ---- Pools ---- */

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
}

/* The pool keeps the metrics of its first process. */
static gb_status add_process(gb_store *store, gb_measurement_record *pooled,
                             gb_measurement_record added) {
    gb_status status = gb_load_details(store, &added, GB_WITH_ALL & ~GB_WITH_METRICS);
    int number = 0;
    GB_EACH_IN (const gb_process_record, each, pooled->processes)
        number = MAX(number, each->process + 1);
    for (gb_detail_list which = 0; which < GB_METRICS; which++) {
        const gb_record_type *type = &gb_detail_types[which];
        const GArray *list = *gb_detail_list_of(&added, which);
        size_t offset = gb_find_field(type, "process")->member.offset;
        for (size_t i = 0; i < list->len; i++) {
            void *copy = gb_append(*gb_detail_list_of(pooled, which), list->data + i * type->size);
            G_STRUCT_MEMBER(int, copy, offset) = number;
        }
    }
    join_results(pooled, &added);
    gb_free_details(&added);
    return status;
}

static bool is_same_work(const gb_measurement_record *a, const gb_measurement_record *b) {
    return a->case_id == b->case_id && g_str_equal(a->variant, b->variant) &&
           g_str_equal(a->device->id, b->device->id) && g_str_equal(a->settings, b->settings);
}

/* Gives it those of the timed results that are of its work, and takes them out of their list. */
static gb_status store_pooled(gb_store *source, gb_measurement_record *pooled, GArray *timed,
                              gb_stored_run pool) {
    bool failed = gb_load_details(source, pooled, GB_WITH_ALL);
    size_t left = 0;
    GB_EACH_RESULT (row, timed) {
        if (is_same_work(row, pooled))
            failed = failed || add_process(source, pooled, *row);
        else
            *gb_measurement_at(timed, left++) = *row;
    }
    g_array_set_size(timed, left);
    gb_summarise(pooled);
    failed = failed || gb_insert_new_measurement(pool, *pooled);
    gb_free_details(pooled);
    return failed ? gb_failure() : GB_OK;
}

static gb_status fill_pool(gb_stored_run checked, int64_t timed_id, gb_stored_run pool) {
    g_autoptr(GArray) rows = NULL, timed = NULL;
    if (gb_load_stored(checked, &rows) ||
        gb_load_stored((gb_stored_run){checked.store, timed_id}, &timed))
        return gb_failure();
    size_t counts[GB_RESULTS] = {0};
    GB_EACH_RESULT (row, rows) {
        if (store_pooled(checked.store, row, timed, pool))
            return gb_failure();
        counts[row->result]++;
    }
    if (timed->len)
        return gb_fail(GB_FAILED, "the input of %s was not the same when it was made again",
                       gb_measurement_at(timed, 0)->problem.name);
    return gb_update_run_end(pool.store, pool.id, gb_exit_status_for(counts));
}

gb_status gb_store_pool(gb_stored_run checked, int64_t timed_id, gb_run_record names,
                        gb_stored_run *pool) {
    gb_run_record run;
    if (gb_load_run(checked, &run))
        return gb_failure();
    run.role = names.role;
    run.label = names.label;
    run.command = names.command;
    run.shard = run.shards = 0;
    run.processes = GB_NONE;
    return gb_sql_end(pool->store, gb_sql_begin(pool->store) || copy_run_row(checked, run, pool) ||
                                       fill_pool(checked, timed_id, *pool));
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

gb_status gb_store_merge_run(gb_stored_run source, gb_stored_run *target, gb_merge_effect *effect) {
    merger self = {source, {target->store, GB_NONE}, .effect = GB_MERGE_KNOWN};
    bool failed = gb_sql_begin(target->store) || merge(&self);
    *target = self.target;
    *effect = self.effect;
    return gb_sql_end(target->store, failed);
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
