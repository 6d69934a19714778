#include "results/merge.h"

#include "results/fetch.h"
#include "results/transfer.h"

static gb_field text_of(const json_t *run, const char *column) {
    return gb_text_field(column, gb_fetched_text(run, column));
}

static gb_field integer_of(const json_t *run, const char *column) {
    return gb_optional_field(column, gb_fetched_integer(run, column));
}

static gb_status find_known(gb_move *run, const json_t *row) {
    static const char sql[] = "SELECT run_id FROM shards WHERE uuid = ?1 UNION ALL"
                              " SELECT id FROM runs WHERE uuid = ?1";
    return gb_sql_run(run->target, sql, (gb_field[]){text_of(row, "uuid"), {0}}, &run->to);
}

/* A shard in the target itself moves, and its own run is then gone, unless that became the whole.
 */
static gb_status move_shard(gb_move run, int64_t shard) {
    static const char move[] = "UPDATE measurements SET run_id = ?2, shard = ?3 WHERE run_id = ?1";
    const gb_field fields[] = {gb_integer_field("from", run.from),
                               gb_integer_field("to", run.to),
                               gb_integer_field("shard", shard),
                               {0}};
    if (gb_sql_run(run.target, move, fields, NULL))
        return gb_failure();
    return gb_sql_run(run.target, "DELETE FROM runs WHERE id = ?1 AND id != ?2",
                      (gb_field[]){fields[0], fields[1], {0}}, NULL);
}

/* Makes the run that shards join, with the environment of the first. */
static gb_status begin_whole(gb_move *run, const json_t *part) {
    static const char widen[] =
        "UPDATE runs SET (shard, ended, exit_status) = (NULL, NULL, NULL) WHERE id = ?";
    const gb_field emptied[] = {text_of(part, "uuid"),
                                gb_text_field("shard", NULL),
                                gb_text_field("ended", NULL),
                                gb_text_field("exit_status", NULL),
                                {0}};
    if (run->source != run->target)
        return gb_transfer_run(run, emptied);
    run->to = run->from;
    return gb_sql_run(run->target, widen, (gb_field[]){gb_integer_field("id", run->to), {0}}, NULL);
}

/* The run ends when its last shard has come, with the worst of their exit statuses. */
static gb_status add_shard(gb_move run, const json_t *part) {
    static const char retire[] = "UPDATE shards SET is_replaced = 1 WHERE run_id = ? AND shard = ?";
    static const char drop[] = "DELETE FROM measurements WHERE run_id = ? AND shard = ?";
    static const char end[] =
        "UPDATE runs SET (ended, exit_status) = (SELECT max(ended), CASE WHEN sum(exit_status = 1)"
        " THEN 1 ELSE max(exit_status) END FROM shards WHERE run_id = ?1 AND NOT is_replaced)"
        " WHERE id = ?1 AND shards = (SELECT count(DISTINCT shard) FROM shards WHERE run_id = ?1)";
    const gb_field shard[] = {gb_integer_field("run_id", run.to),
                              integer_of(part, "shard"),
                              text_of(part, "uuid"),
                              text_of(part, "host"),
                              text_of(part, "started"),
                              text_of(part, "ended"),
                              integer_of(part, "exit_status"),
                              {0}};
    const gb_field place[] = {shard[0], shard[1], {0}};
    int64_t unused = 0;
    if (gb_sql_run(run.target, retire, place, NULL) || gb_sql_run(run.target, drop, place, NULL) ||
        gb_sql_insert(run.target, "shards", shard, &unused) ||
        (run.source == run.target ? move_shard : gb_transfer_shard)(run, shard[1].integer))
        return gb_failure();
    return gb_sql_run(run.target, end, (gb_field[]){shard[0], {0}}, NULL);
}

/* The part is the source's run itself, or one of the shards that it was joined from. */
static gb_status join_shard(gb_move *run, const json_t *row, const json_t *part,
                            gb_merge_effect *effect) {
    static const char find[] = "SELECT id FROM runs r WHERE shard IS NULL AND (selection, shards, "
                               "label, build_commit, batch)"
                               " IS (?, ?, ?, ?, ?) AND NOT EXISTS (SELECT * FROM shards s WHERE "
                               "run_id = id AND s.shard = ?"
                               "  AND NOT is_replaced AND (s.exit_status != 3 OR s.started > ?7))"
                               " ORDER BY abs(julianday(r.started) - julianday(?7))";
    const gb_field key[] = {text_of(row, "selection"), integer_of(row, "shards"),
                            text_of(row, "label"),     text_of(row, "build_commit"),
                            text_of(row, "batch"),     integer_of(part, "shard"),
                            text_of(part, "started"),  {0}};
    if (run->source == run->target && part == row)
        run->to = GB_NONE;
    else if (find_known(run, part))
        return gb_failure();
    if (run->to != GB_NONE)
        return GB_OK;
    *effect = json_object_get(part, "ended") ? GB_MERGE_ADDED : GB_MERGE_UNFINISHED;
    if (*effect == GB_MERGE_UNFINISHED)
        return GB_OK;
    if (gb_sql_run(run->target, find, key, &run->to) ||
        (run->to == GB_NONE && begin_whole(run, part)))
        return gb_failure();
    return add_shard(*run, part);
}

static gb_status join_shards(gb_move *run, const json_t *row, gb_merge_effect *effect) {
    json_t *parts = NULL;
    gb_status status = gb_store_fetch(run->source, GB_FETCH_SHARDS, run->from, &parts);
    for (size_t i = 0; i < json_array_size(parts) && !status; i++)
        status = join_shard(run, row, json_array_get(parts, i), effect);
    json_decref(parts);
    return status;
}

/* A copy that was taken while the run was under way gives way to one that has got further. */
static gb_status drop_if_behind(gb_move *run, const json_t *row) {
    static const char count[] = "SELECT count(*) FROM measurements WHERE run_id = ?";
    static const char drop[] =
        "DELETE FROM runs WHERE id = ?1 AND uuid = ?2 AND ended IS NULL AND (?3 IS NOT NULL OR"
        " ?4 > (SELECT count(*) FROM measurements WHERE run_id = ?1))";
    int64_t measurements = 0;
    if (gb_sql_run(run->source, count, (gb_field[]){gb_integer_field("id", run->from), {0}},
                   &measurements) ||
        gb_sql_run(run->target, drop,
                   (gb_field[]){gb_integer_field("id", run->to),
                                text_of(row, "uuid"),
                                text_of(row, "ended"),
                                gb_integer_field("count", measurements),
                                {0}},
                   NULL))
        return gb_failure();
    run->to = sqlite3_changes(run->target->db) ? GB_NONE : run->to;
    return GB_OK;
}

static gb_status merge(gb_move *run, const json_t *row, gb_merge_effect *effect) {
    if (json_object_get(row, "shards"))
        return json_object_get(row, "shard") ? join_shard(run, row, row, effect)
                                             : join_shards(run, row, effect);
    if (find_known(run, row) || (run->to != GB_NONE && drop_if_behind(run, row)))
        return gb_failure();
    if (run->to != GB_NONE)
        return GB_OK;
    *effect = GB_MERGE_ADDED;
    return gb_transfer_run(run, NULL) ? gb_failure() : gb_transfer_measurements(*run, false);
}

gb_status gb_store_merge_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id,
                             gb_merge_effect *effect) {
    gb_move run = {source, target, source_id, GB_NONE};
    if (gb_sql_begin(target))
        return gb_failure();
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(source, GB_FETCH_RUN, source_id, &rows);
    *effect = GB_MERGE_KNOWN;
    /* Another merge may have joined it to a run in the meantime. */
    if (!status && json_array_size(rows))
        status = merge(&run, json_array_get(rows, 0), effect);
    json_decref(rows);
    *id = run.to;
    return gb_sql_end(target, status);
}

gb_status gb_store_merge_tunings(gb_store *source, gb_store *target) {
    return gb_sql_begin(target) ? gb_failure()
                                : gb_sql_end(target, gb_transfer_tunings(source, target));
}
