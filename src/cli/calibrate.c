#include "gate/calibrate.h"
#include "base/params.h"
#include "base/text.h"
#include "cli/run_options.h"

static const char *threshold_text, *budget;

static const struct poptOption options[] = {
    {"threshold", 0, POPT_ARG_STRING, &threshold_text, 0, "that the gates would have (default: 2)",
     "PERCENT"},
    {"budget", 0, POPT_ARG_STRING, &budget, 0, "for measuring (default: 60)", "SECONDS"},
    GB_INCLUDE_OPTIONS(gb_suite_options, "What to measure (default: reading memory):"),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status calibrate(gb_invocation *invocation) {
    gb_choice *choice = &gb_typed.choice;
    if (!choice->suites) {
        choice->suites = "ceilings";
        choice->size = choice->size ? choice->size : "smoke";
        choice->case_glob = choice->case_glob ? choice->case_glob : "*/probe=read*";
    }
    int processes = GB_GATE_PROCESSES;
    double threshold = GB_DEFAULT_THRESHOLD, seconds = GB_GATE_SECONDS;
    if (gb_read_percent("--threshold", threshold_text, &threshold) ||
        gb_read_seconds("budget", budget, &seconds) ||
        gb_read_count("processes", gb_typed.processes, 2, 1000, &processes))
        return gb_failure();
    gb_list forwarded = gb_forwarded_options(GB_SIDE_OPTIONS);
    gb_side side = {.role = "candidate",
                    .options = forwarded.items,
                    .selector = gb_typed_selector(),
                    .shard = gb_typed.shard};
    gb_status status = gb_calibrate(&side, (gb_live_limits){processes, seconds, 0}, threshold,
                                    invocation->format, stdout);
    gb_free_texts(&forwarded);
    return status;
}

const gb_command gb_calibrate_command = {
    .name = "calibrate",
    .summary = "measure this machine's false alarms, and the settings that a gate needs here",
    .options = options,
    .prints_results = true,
    .run = calibrate,
};
