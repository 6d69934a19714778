#include "results/load.h"
#include "results/sql.h"
#include "results/store.h"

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
    return gb_copy_run_row(self->source, whole, &self->target);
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
        gb_sql_append(store, &gb_shard_type, self->target.id,
                      &(gb_list){.items = &part, .count = 1}) ||
        (is_in_place(self) ? move_shard(self, part.shard)
                           : gb_copy_measurements(self->source, self->target, part.shard)))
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
    gb_list parts;
    gb_status status = gb_load_shards(self->source, &parts);
    for (size_t i = 0; i < parts.count && !status; i++)
        status = join_shard(self, (gb_shard_record *)parts.items + i);
    gb_list_free(&parts);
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
    return gb_copy_whole_run(self->source, &self->target);
}

gb_status gb_store_merge_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id,
                             gb_merge_effect *effect) {
    merger self = {{source, source_id}, {target, GB_NONE}, .effect = GB_MERGE_KNOWN};
    if (gb_sql_begin(target))
        return gb_failure();
    gb_status status = merge(&self);
    *id = self.target.id;
    *effect = self.effect;
    return gb_sql_end(target, status);
}

gb_status gb_store_merge_tunings(gb_store *source, gb_store *target) {
    if (gb_sql_begin(target))
        return gb_failure();
    gb_list tunings;
    gb_status status = gb_load_tunings(source, &tunings);
    for (size_t i = 0; i < tunings.count && !status; i++) {
        gb_measurement_record *each = gb_measurement_at(&tunings, i);
        if (gb_intern_case_and_device(target, each) ||
            gb_sql_intern(target, &gb_tuning_type, each, &each->id))
            status = gb_failure();
    }
    gb_list_free(&tunings);
    return gb_sql_end(target, status);
}
