#include "compare/history.h"

#include <math.h>
#include <stdlib.h>

enum { RECENT_RUNS = 30 };

gb_status gb_find_series(gb_store *store, const gb_filters *filters, json_t **newest) {
    if (gb_store_fetch(store, GB_FETCH_SERIES, GB_NONE, newest) ||
        gb_check_filters(filters, *newest))
        return gb_failure();
    gb_filter_measured(filters, *newest);
    return GB_OK;
}

static void keep_last(json_t *rows, size_t most) {
    while (most && json_array_size(rows) > most)
        json_array_remove(rows, 0);
}

/* The caller frees them. */
static double *medians_of(const json_t *rows) {
    double *medians = gb_new(json_array_size(rows), sizeof *medians);
    for (size_t i = 0; i < json_array_size(rows); i++)
        medians[i] = gb_fetched_real(json_array_get(rows, i), "median_ns");
    return medians;
}

gb_status gb_read_history(gb_store *store, int64_t measurement_id, size_t most, double threshold,
                          gb_history *history) {
    *history = (gb_history){.changes = {.item_size = sizeof(gb_change)}};
    if (gb_store_fetch(store, GB_FETCH_HISTORY, measurement_id, &history->rows))
        return gb_failure();
    keep_last(history->rows, most);
    size_t count = json_array_size(history->rows);
    double own = gb_fetched_real(json_array_get(history->rows, count - 1), "gate_threshold");
    double *medians = medians_of(history->rows);
    history->fitted = gb_new(count, sizeof *history->fitted);
    history->threshold = (isnan(own) ? threshold : own) / 100;
    history->ends_apart = gb_find_changes((gb_times){medians, count}, history->threshold,
                                          &history->changes, history->fitted);
    free(medians);
    return GB_OK;
}

void gb_history_free(gb_history *history) {
    json_decref(history->rows);
    free(history->fitted);
    gb_list_free(&history->changes);
}

/* Neither the candidate nor those that were refused before it may widen its allowance. Where the
 * baseline's label has enough runs of its own, the others are taken for such candidates. */
static void keep_precedents(json_t *rows, const gb_pair *pair) {
    const json_t *baseline = pair->rows[GB_BASELINE];
    size_t namesakes = 0;
    for (size_t i = json_array_size(rows); i-- > 0;) {
        const json_t *row = json_array_get(rows, i);
        if (gb_fetched_integer(row, "run_id") > gb_fetched_integer(baseline, "run_id") ||
            gb_fetched_agree(row, pair->rows[GB_CANDIDATE], "run_uuid"))
            json_array_remove(rows, i);
        else
            namesakes += gb_fetched_agree(row, baseline, "label");
    }
    for (size_t i = json_array_size(rows); namesakes >= GB_LEAST_HISTORY && i-- > 0;)
        if (!gb_fetched_agree(json_array_get(rows, i), baseline, "label"))
            json_array_remove(rows, i);
}

gb_status gb_find_spread_between_runs(gb_store *store, const gb_pair *pair, gb_spread *spread) {
    const json_t *baseline = pair->rows[GB_BASELINE];
    json_t *rows = NULL;
    gb_status status =
        gb_store_fetch(store, GB_FETCH_HISTORY, gb_fetched_integer(baseline, "id"), &rows);
    keep_precedents(rows, pair);
    keep_last(rows, RECENT_RUNS);
    size_t count = json_array_size(rows);
    double *medians = medians_of(rows), within = 0;

    gb_times processes = gb_pair_times(pair, GB_BASELINE);
    for (size_t i = 0; i < count && processes.count > 1; i++)
        within += gb_spread_of(processes).variance /
                  gb_fetched_real(json_array_get(rows, i), "processes") / (double)count;
    *spread = gb_spread_beyond((gb_times){medians, count}, within);
    free(medians);
    json_decref(rows);
    return status;
}
