#include "results/copy.h"

#include "results/details.h"
#include "results/fetch.h"
#include "results/transfer.h"
#include "stats/median.h"

gb_status gb_store_copy_run(gb_store *source, int64_t source_id, gb_store *target, int64_t *id) {
    gb_move run = {source, target, source_id, GB_NONE};
    if (gb_sql_begin(target))
        return gb_failure();
    gb_status status =
        gb_transfer_run(&run, NULL) ? gb_failure() : gb_transfer_measurements(run, false);
    *id = run.to;
    return gb_sql_end(target, status);
}

gb_status gb_store_begin_pool(gb_store *source, int64_t source_id, gb_store *target,
                              const gb_pool_record *record, int64_t *id) {
    const gb_field changes[] = {gb_text_field("role", record->role),
                                gb_text_field("label", record->label),
                                gb_text_field("command", record->command),
                                gb_text_field("shard", NULL),
                                gb_text_field("shards", NULL),
                                gb_text_field("ended", NULL),
                                gb_text_field("exit_status", NULL),
                                {0}};
    gb_move run = {source, target, source_id, GB_NONE};
    if (gb_sql_begin(target))
        return gb_failure();
    gb_status status = gb_transfer_run(&run, changes);
    *id = run.to;
    return gb_sql_end(target, status);
}

gb_status gb_store_pool_run(gb_store *source, int64_t source_id, gb_store *target, int64_t id) {
    if (gb_sql_begin(target))
        return gb_failure();
    return gb_sql_end(target,
                      gb_transfer_measurements((gb_move){source, target, source_id, id}, true));
}

static gb_status summarise(gb_store *store, int64_t id) {
    static const char sql[] = "UPDATE measurements SET median_ns = ?, median_low_ns = ?,"
                              " median_high_ns = ? WHERE id = ?";
    gb_list medians = {.item_size = sizeof(int64_t)};
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(store, GB_FETCH_PROCESSES, id, &rows);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        int64_t median = gb_fetched_integer(json_array_get(rows, i), "median_ns");
        if (median != GB_NONE)
            gb_list_add(&medians, &median);
    }
    json_decref(rows);
    if (!status && medians.count > 1) {
        gb_median all = gb_median_of(medians.items, medians.count);
        const gb_field fields[] = {gb_integer_field("median", all.median),
                                   gb_integer_field("low", all.low),
                                   gb_integer_field("high", all.high),
                                   gb_integer_field("id", id),
                                   {0}};
        status = gb_sql_run(store, sql, fields, NULL) ? gb_failure()
                                                      : gb_summarise_iterations(store, id);
    }
    gb_list_free(&medians);
    return status;
}

gb_status gb_store_end_pool(gb_store *store, int64_t id) {
    static const char sql[] =
        "UPDATE runs SET processes = NULL, ended = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'),"
        " exit_status = (SELECT CASE WHEN sum(status = 'wrong') THEN 1 WHEN sum(status = 'ok') AND"
        "  NOT sum(status NOT IN ('ok', 'unsupported')) THEN 0 ELSE 3 END"
        "  FROM measurements WHERE run_id = ?1) WHERE id = ?1";
    if (gb_sql_begin(store))
        return gb_failure();
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(store, GB_FETCH_MEASURED, id, &rows);
    for (size_t i = 0; i < json_array_size(rows) && !status; i++)
        status = summarise(store, gb_fetched_integer(json_array_get(rows, i), "id"));
    json_decref(rows);
    if (!status)
        status = gb_sql_run(store, sql, (gb_field[]){gb_integer_field("id", id), {0}}, NULL);
    return gb_sql_end(store, status);
}
