#include "run/request.h"

#include <stdlib.h>

#include "base/host.h"
#include "base/params.h"
#include "device/offline.h"
#include "plan/plan.h"
#include "run/prepare.h"

/* Seconds for a worker's repetitions. The planner refuses an unknown size. */
static double budget_at(const char *size_name) {
    static const double budgets[] = {[GB_SMOKE] = 0.05, [GB_DEFAULT_SIZE] = 0.3, [GB_FULL] = 1};
    gb_size size;
    return budgets[gb_read_size(size_name, "--size", &size) ? GB_DEFAULT_SIZE : size];
}

gb_run_request gb_start_request(const gb_run_options *options) {
    gb_choice choice = options->choice;
    choice.size = choice.size ? choice.size : "default";
    return (gb_run_request){
        .choice = choice,
        .devices = options->devices,
        .rules = {.flushes_cache = true, .budget = budget_at(choice.size), .gives_up = true},
        .limits = {.threads = gb_host_cores(), .timeout = 600},
        .processes = 1,
        .label = options->label,
        .kernel_folder = options->kernel_folder,
        .dump_folder = options->dump_folder,
        .repro_folder = options->repro_folder,
        .is_side = options->side,
        .is_untuned = options->untuned,
        .shapes_database = options->shapes_database};
}

gb_status gb_apply_options(const gb_run_options *options, gb_run_request *request,
                           gb_status *trouble) {
    gb_timing_rules *rules = &request->rules;
    /* A replay that is told how to time does so, even if the stored run did not. */
    rules->check_only &= !options->measure_time && !options->repetitions;
    rules->check_only |= options->check_only;
    rules->gives_up &= !options->measure_time;
    rules->flushes_cache &= !options->no_flush;
    rules->recompiles |= options->recompile;
    /* Such results are not checked, so only a gate may see them. */
    if (options->architecture && !options->side)
        return gb_fail(GB_BAD_INPUT, "--compile-only is an option of gate");
    if ((options->architecture &&
         gb_read_architecture(options->architecture, &rules->compiles_for)) ||
        gb_read_shard(options->shard, &request->shard) ||
        gb_read_count("processes", options->processes, 1, 1000, &request->processes) ||
        gb_read_count("threads", options->threads, 1, 1024, &request->limits.threads) ||
        gb_read_count("repeat", options->repetitions, 1, 100000, &rules->repetitions) ||
        gb_read_seconds("timeout", options->timeout, &request->limits.timeout) ||
        gb_read_seconds("measure-time", options->measure_time, &rules->budget) ||
        gb_load_sound_plugins(options->plugins, request->limits, &request->algorithms, trouble))
        return gb_failure();
    request->choice.lacks_plugin = trouble && *trouble;
    return GB_OK;
}

gb_status gb_read_shard(const char *text, gb_shard *shard) {
    if (!text)
        return GB_OK;
    char *end = NULL;
    long number = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    if (*end || number < 1 || number > count || count > GB_MOST_SHARDS)
        return gb_fail(GB_BAD_INPUT,
                       "--shard takes I/N with I from 1 to N, and N up to %d, not \"%s\"",
                       GB_MOST_SHARDS, text);
    *shard = (gb_shard){(int)number, (int)count};
    return GB_OK;
}

static gb_digest extend_by_case(gb_digest digest, const gb_planned_case *planned) {
    digest = gb_digest_extend(digest, planned->name);
    GB_EACH_IN (const gb_planned_variant, variant, planned->variants) {
        char *settings = gb_settings_json(variant);
        digest = gb_digest_extend(gb_digest_extend(digest, variant->variant->name), settings);
        free(settings);
    }
    return digest;
}

gb_digest gb_keep_shard(gb_shard shard, GArray *cases) {
    gb_digest digest = {""};
    gb_planned_case *all = (gb_planned_case *)cases->data;
    size_t kept = 0;
    for (size_t i = 0; i < cases->len; i++) {
        gb_planned_case each = all[i];
        digest = extend_by_case(digest, &each);
        /* The others move to the end, where the array frees them. */
        if ((int)(i % shard.count) + 1 == shard.number) {
            all[i] = all[kept];
            all[kept++] = each;
        }
    }
    g_array_set_size(cases, kept);
    return digest;
}
