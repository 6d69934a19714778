#include "run/run.h"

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

void gb_set_defaults(gb_run_request *request) {
    gb_choice *choice = &request->choice;
    choice->size = choice->size ? choice->size : "default";
    request->rules = (gb_timing_rules){
        .flushes_cache = true, .budget = budget_at(choice->size), .gives_up = true};
    request->limits = (gb_process_limits){.threads = gb_host_cores(), .timeout = 600};
    request->processes = 1;
}

static gb_status read_shard(const char *text, gb_shard *shard) {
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

gb_status gb_apply_options(gb_run_request *request) {
    gb_timing_rules *rules = &request->rules;
    /* A replay that is told how to time does so, even if the stored run did not. */
    rules->check_only &= !request->typed.measure_time && !request->typed.repetitions;
    rules->check_only |= request->typed.check_only;
    rules->gives_up &= !request->typed.measure_time;
    rules->flushes_cache &= !request->typed.no_flush;
    rules->recompiles |= request->typed.recompile;
    /* Such results are not checked, so only a gate may see them. */
    if (request->architecture && !request->side)
        return gb_fail(GB_BAD_INPUT, "--compile-only is an option of gate");
    if ((request->architecture &&
         gb_read_architecture(request->architecture, &rules->compiles_for)) ||
        read_shard(request->typed.shard, &request->shard) ||
        gb_read_count("processes", request->typed.processes, 1, 1000, &request->processes) ||
        gb_read_count("threads", request->typed.threads, 1, 1024, &request->limits.threads) ||
        gb_read_count("repeat", request->typed.repetitions, 1, 100000, &rules->repetitions) ||
        gb_read_seconds("timeout", request->typed.timeout, &request->limits.timeout) ||
        gb_read_seconds("measure-time", request->typed.measure_time, &rules->budget) ||
        gb_load_sound_plugins(request->plugins, request->limits, &request->algorithms,
                              request->may_lack_plugins ? &request->trouble : NULL))
        return gb_failure();
    request->choice.lacks_plugin = request->trouble;
    return GB_OK;
}
