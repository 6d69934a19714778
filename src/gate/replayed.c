#include "gate/replayed.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"

gb_status gb_variants_to_replay(gb_stored_run stored, const gb_filters *filters, char **variants) {
    *variants = NULL;
    if (!filters->variants)
        return GB_OK;
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(stored.store, GB_FETCH_MEASURED, stored.id, &rows);
    gb_filter_measured(&(gb_filters){filters->case_glob, filters->variants, NULL}, rows);
    gb_list names = {.item_size = sizeof(char *)};
    for (size_t i = 0; i < json_array_size(rows); i++)
        gb_add_distinct_text(&names, gb_fetched_text(json_array_get(rows, i), "variant"));
    *variants = gb_format("%s", names.count ? *(char **)names.items : filters->variants);
    for (size_t i = 1; i < names.count; i++) {
        char *longer = gb_format("%s,%s", *variants, ((char **)names.items)[i]);
        free(*variants);
        *variants = longer;
    }
    gb_free_texts(&names);
    json_decref(rows);
    return status;
}

gb_status gb_check_replayed(gb_stored_run stored, gb_stored_run pool, const gb_filters *filters) {
    gb_comparison comparison;
    gb_status status = gb_compare((gb_stored_run[]){stored, pool},
                                  &(gb_comparison_rules){.filters = *filters}, &comparison);
    for (size_t i = 0; i < comparison.pairs.count && !status; i++) {
        const gb_pair *pair = (gb_pair *)comparison.pairs.items + i;
        const json_t *then = pair->rows[GB_BASELINE], *now = pair->rows[GB_CANDIDATE];
        if (gb_is_ok(then) && (!gb_fetched_agree(then, now, "hardware") ||
                               gb_fetched_is(now, "status", "unsupported")))
            status =
                gb_fail(GB_FAILED, "run %" PRId64 " cannot be repeated here: %s, %s on %s%s%s",
                        stored.id, gb_fetched_text(then, "name"), gb_fetched_text(then, "variant"),
                        gb_fetched_text(then, "hardware"), *pair->notes ? "\n" : "", pair->notes);
    }
    gb_comparison_free(&comparison);
    return status;
}
