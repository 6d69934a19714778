#include "run/tune.h"

#include <math.h>

#include "cli/run_options.h"

enum { CONFIRMATIONS = 5 };

static const char *budget;
static int lists;

static const struct poptOption options[] = {
    {"budget", 0, POPT_ARG_STRING, &budget, 0, "for all the searches (default: no limit)",
     "SECONDS"},
    {"list", 0, POPT_ARG_NONE, &lists, 0, "list the stored shapes, and search nothing", NULL},
    GB_INCLUDE_OPTIONS(gb_suite_options,
                       "What to tune; --case, --variant and --device filter --list too:"),
    GB_INCLUDE_OPTIONS(gb_measuring_options, NULL),
    POPT_TABLEEND,
};

static gb_status list(const gb_invocation *invocation) {
    gb_selector selector = gb_typed_selector();
    gb_table table;
    gb_status status = gb_describe_shapes(invocation->database, &selector, &table);
    if (!status && !table.row_count)
        fputs("gpubench: no shape is stored; tune --suite searches for them\n", stderr);
    return gb_print_outcome(invocation, status, &table);
}

static gb_status search(gb_invocation *invocation) {
    if (!gb_typed.choice.suites)
        return gb_fail(GB_BAD_INPUT, "tune needs --suite; `gpubench list` shows the shipped ones");
    gb_run_request request = gb_default_request(invocation);
    request.devices = request.devices ? request.devices : "all";
    request.processes = CONFIRMATIONS;
    double seconds = INFINITY;
    if (gb_read_seconds("budget", budget, &seconds) ||
        gb_read_count("processes", gb_typed.processes, 2, 1000, &request.processes) ||
        gb_apply_options(&gb_typed, &request, NULL))
        return gb_failure();
    gb_tuning tuning;
    gb_status status = gb_tune(&request, seconds, &tuning);
    invocation->exit_status = tuning.exit_status;
    gb_print_outcome(invocation, status, &tuning.table);
    if (!status && tuning.left_out)
        fprintf(stderr, "gpubench: searches that the budget left no time for: %zu\n",
                tuning.left_out);
    return status;
}

static gb_status tune(gb_invocation *invocation) {
    if (lists && (budget || gb_has_typed_other_than("case, variant, device")))
        return gb_fail(GB_BAD_INPUT, "--list takes only --case, --variant and --device");
    if (gb_typed.check_only || gb_typed.label || gb_typed.dump_folder || gb_typed.repro_folder ||
        gb_typed.untuned || gb_typed.shapes_database)
        return gb_fail(GB_BAD_INPUT,
                       "tune times shapes and stores no run, so it takes none of "
                       "--check-only, --label, --dump, --repro, --untuned and --shapes");
    return lists ? list(invocation) : search(invocation);
}

const gb_command gb_tune_command = {
    .name = "tune",
    .summary = "find each variant's fastest launch shape, and store it for later runs",
    .options = options,
    .prints_results = true,
    .run = tune,
};
