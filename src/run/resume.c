#include "run/resume.h"

#include <inttypes.h>

#include "run/progress.h"

bool gb_is_resumable(const json_t *run) {
    return json_object_get(run, "selection") && !json_object_get(run, "role") &&
           !json_object_get(run, "shard") == !json_object_get(run, "shards");
}

/* What would make the stored environment untrue of the run's further results, or NULL. */
static const char *difference_from(const json_t *run, const gb_run_record *record) {
    const struct {
        const char *what, *column, *value;
    } texts[] = {
        {"host", "host", record->host},
        {"build of gpubench", "build_commit", record->build_commit},
        {"build of gpubench", "compiler_flags", record->compiler_flags},
        {"set of driver and thread variables", "variables", record->environment},
        {"selection of cases, devices, kernels or timing rules", "selection", record->selection},
        {"label", "label", record->label},
        {"submission", "batch", record->batch},
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        if (!gb_fetched_is(run, texts[i].column, texts[i].value ? texts[i].value : ""))
            return texts[i].what;
    if (gb_fetched_integer(run, "threads") != record->threads)
        return "number of threads";
    bool is_that_shard =
        gb_fetched_integer(run, "shard") == (record->shards ? record->shard : GB_NONE) &&
        gb_fetched_integer(run, "shards") == (record->shards ? record->shards : GB_NONE);
    return is_that_shard ? NULL : "shard";
}

/* GB_BAD_INPUT says why this run cannot be the one. */
static gb_status claim(gb_store *store, const json_t *run, const gb_run_record *record) {
    int64_t id = gb_fetched_integer(run, "id");
    const char *difference = gb_is_resumable(run) ? difference_from(run, record) : "command";
    if (difference)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " cannot be resumed: it had another %s", id,
                       difference);
    if (!gb_store_claim_run(store, gb_fetched_text(run, "uuid")))
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " is still going", id);
    /* Its writer may have ended it just before letting go. */
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(store, GB_FETCH_RUN, id, &rows);
    if (!status && json_object_get(json_array_get(rows, 0), "ended"))
        status = gb_fail(GB_BAD_INPUT, "run %" PRId64 " is finished", id);
    json_decref(rows);
    return status;
}

gb_status gb_resume_run(gb_store *store, const gb_run_record *record, int64_t wanted, int64_t *id,
                        json_t **earlier) {
    json_t *runs = NULL;
    gb_status status = gb_store_fetch(store, GB_FETCH_RUNS, GB_NONE, &runs);
    if (!status)
        status = gb_fail(GB_BAD_INPUT, "there is no unfinished run to resume");
    for (size_t i = json_array_size(runs); i-- > 0 && status == GB_BAD_INPUT;) {
        const json_t *run = json_array_get(runs, i);
        *id = gb_fetched_integer(run, "id");
        if (wanted ? *id == wanted : !json_object_get(run, "ended"))
            status = claim(store, run, record);
    }
    json_decref(runs);
    if (status == GB_BAD_INPUT && !wanted) {
        gb_progress_notice("%s, so this is a new run", gb_error_message());
        return gb_store_begin_run(store, record, id);
    }
    if (status || gb_store_fetch(store, GB_FETCH_MEASURED, *id, earlier))
        return gb_failure();
    gb_progress_notice("resuming run %" PRId64 "; results so far: %zu", *id,
                       json_array_size(*earlier));
    return GB_OK;
}

void gb_count_earlier(const json_t *earlier, size_t counts[GB_RESULT_UNSUPPORTED + 1]) {
    for (size_t i = 0; i < json_array_size(earlier); i++)
        for (gb_result result = GB_RESULT_OK; result <= GB_RESULT_UNSUPPORTED; result++)
            counts[result] +=
                gb_fetched_is(json_array_get(earlier, i), "status", gb_result_name(result));
}

static bool is_of_case(const json_t *row, const gb_planned_case *planned) {
    return gb_fetched_is(row, "name", planned->name) &&
           gb_fetched_is(row, "input_path", planned->input ? planned->input : "");
}

/* Cases run in order, so those before the last stored one are complete. */
size_t gb_first_open_case(const json_t *earlier, const gb_list *cases) {
    const json_t *last = json_array_get(earlier, json_array_size(earlier) - 1);
    for (size_t i = 0; last && i < cases->count; i++)
        if (is_of_case(last, (gb_planned_case *)cases->items + i))
            return i;
    return 0;
}

gb_status gb_check_earlier_input(const json_t *earlier, const gb_ready_case *ready) {
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const json_t *row = json_array_get(earlier, i);
        if (is_of_case(row, ready->planned) &&
            !gb_fetched_is(row, "input_digest", ready->input_digest.hex))
            return gb_fail(GB_BAD_INPUT, "the input of %s has changed since the run began",
                           ready->planned->name);
    }
    return GB_OK;
}

const json_t *gb_find_earlier(const json_t *earlier, const gb_measurement_order *order) {
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const json_t *row = json_array_get(earlier, i);
        if (is_of_case(row, order->ready->planned) && gb_is_row_of(row, order) &&
            gb_fetched_is(row, "device", order->device->id))
            return row;
    }
    return NULL;
}
