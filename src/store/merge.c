#include "store/merge.h"

#include "store/fetch.h"
#include "store/transfer.h"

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

/* The run ends when its last shard has come, with the worst of their exit statuses. */
static gb_status add_shard(gb_move run, const json_t *row) {
    static const char end[] =
        "UPDATE runs SET (ended, exit_status) = (SELECT max(ended), CASE WHEN sum(exit_status = 1)"
        " THEN 1 ELSE max(exit_status) END FROM shards WHERE run_id = ?1)"
        " WHERE id = ?1 AND shards = (SELECT count(*) FROM shards WHERE run_id = ?1)";
    const gb_field shard[] = {gb_integer_field("run_id", run.to),
                              integer_of(row, "shard"),
                              text_of(row, "uuid"),
                              text_of(row, "host"),
                              text_of(row, "ended"),
                              integer_of(row, "exit_status"),
                              {0}};
    int64_t unused = 0;
    if (gb_sql_insert(run.target, "shards", shard, &unused) || gb_transfer_measurements(run, false))
        return gb_failure();
    return gb_sql_run(run.target, end, (gb_field[]){shard[0], {0}}, NULL);
}

static gb_status join_shard(gb_move *run, const json_t *row) {
    static const char find[] =
        "SELECT max(id) FROM runs WHERE shard IS NULL AND (selection, shards, label, build_commit) "
        "IS"
        " (?, ?, ?, ?) AND NOT EXISTS (SELECT * FROM shards s WHERE run_id = id AND s.shard = ?)";
    const gb_field key[] = {text_of(row, "selection"), integer_of(row, "shards"),
                            text_of(row, "label"),     text_of(row, "build_commit"),
                            integer_of(row, "shard"),  {0}};
    const gb_field emptied[] = {gb_text_field("shard", NULL),
                                gb_text_field("ended", NULL),
                                gb_text_field("exit_status", NULL),
                                {0}};
    if (gb_sql_run(run->target, find, key, &run->to) ||
        (run->to == GB_NONE && gb_transfer_run(run, emptied)))
        return gb_failure();
    return add_shard(*run, row);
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
    bool is_shard = json_object_get(row, "shard");
    if (find_known(run, row) || (run->to != GB_NONE && !is_shard && drop_if_behind(run, row)))
        return gb_failure();
    *effect = run->to != GB_NONE                           ? GB_MERGE_KNOWN
              : is_shard && !json_object_get(row, "ended") ? GB_MERGE_UNFINISHED
                                                           : GB_MERGE_ADDED;
    if (*effect != GB_MERGE_ADDED)
        return GB_OK;
    if (is_shard)
        return join_shard(run, row);
    return gb_transfer_run(run, NULL) ? gb_failure() : gb_transfer_measurements(*run, false);
}

gb_status gb_store_merge_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id,
                             gb_merge_effect *effect) {
    gb_move run = {source, target, source_id, GB_NONE};
    json_t *rows = NULL;
    gb_status status = GB_OK;
    if (gb_store_fetch(source, GB_FETCH_RUN, source_id, &rows) || gb_sql_begin(target) ||
        gb_sql_end(target, merge(&run, json_array_get(rows, 0), effect)))
        status = gb_failure();
    json_decref(rows);
    *id = run.to;
    return status;
}
