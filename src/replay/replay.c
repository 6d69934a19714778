#include "replay/replay.h"

#include <inttypes.h>
#include <math.h>

#include "base/files.h"
#include "base/text.h"
#include "replay/belongings.h"
#include "replay/plan.h"
#include "results/load.h"
#include "run/progress.h"

gb_status gb_adopt_rules(gb_stored_run stored, gb_run_request *request) {
    static char size[16];
    json_t *rows = NULL;
    gb_status status = gb_store_fetch(stored.store, GB_FETCH_RUN, stored.id, &rows);
    const json_t *run = json_array_get(rows, 0);
    request->rules =
        (gb_timing_rules){.check_only = gb_fetched_integer(run, "check_only") > 0,
                          .flushes_cache = gb_fetched_integer(run, "flushes_cache") > 0,
                          .recompiles = gb_fetched_integer(run, "recompiles") > 0,
                          .repetitions = (int)fmax(gb_fetched_real(run, "repetitions"), 0),
                          .budget = fmax(gb_fetched_real(run, "measure_seconds"), 0)};
    request->processes = (int)fmax(gb_fetched_real(run, "processes"), 1);
    request->limits.threads =
        (int)fmax(fmin(gb_fetched_real(run, "threads"), request->limits.threads), 1);
    gb_copy_text(size, sizeof size, gb_fetched_text(run, "size"));
    request->choice.size = size;
    json_decref(rows);
    return status;
}

static gb_status choose_rows(gb_stored_run stored, const gb_choice *choice, json_t **rows) {
    if (gb_store_fetch(stored.store, GB_FETCH_MEASURED, stored.id, rows))
        return gb_failure();
    if (gb_fetched_is(json_array_get(*rows, 0), "promise", GB_UNCHECKED))
        return gb_fail(GB_BAD_INPUT,
                       "run %" PRId64 " was imported, so only its own program can run it again",
                       stored.id);
    gb_filters filters = {choice->case_glob, choice->variants, NULL};
    if (gb_check_filters_on_runs(&filters, &stored, 1))
        return gb_failure();
    gb_filter_measured(&filters, *rows);
    if (json_array_size(*rows) == 0)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " has no result to replay", stored.id);
    return GB_OK;
}

static gb_status use_stored_kernels(gb_stored_run stored, gb_run_request *request, char **folder) {
    size_t count = 0;
    if (request->kernel_folder)
        return GB_OK;
    request->has_stored_kernels = true;
    if (gb_temporary_folder(folder) || gb_restore_kernels(stored, *folder, &count))
        return gb_failure();
    if (count) {
        gb_progress_notice("using the kernel files that run %" PRId64 " stored: %zu", stored.id,
                           count);
        request->kernel_folder = *folder;
    }
    return GB_OK;
}

gb_status gb_replay_run(gb_stored_run stored, const gb_run_request *request, json_t **chosen,
                        gb_run *run) {
    *run = (gb_run){0};
    gb_replay_plan plan = {0};
    gb_run_request complete = *request;
    complete.cases = &plan.cases;
    complete.devices = plan.devices;
    gb_list shapes = {0};
    complete.shapes = &shapes;
    char *kernels = NULL;
    gb_status status = GB_OK;
    if (gb_load_measurements(stored, &shapes) || choose_rows(stored, &request->choice, chosen) ||
        gb_plan_replay(*chosen, request, &plan) || use_stored_kernels(stored, &complete, &kernels))
        status = gb_failure();
    if (!status)
        status = gb_execute(&complete, run);
    gb_free_measurements(&shapes);
    gb_remove_folder(kernels);
    gb_plan_free(&plan.cases);
    return status;
}
