#include "cli/run_options.h"
#include "plan/listing.h"

static int wants_variants, wants_parameters;

static const struct poptOption own_options[] = {
    {"variants", 0, POPT_ARG_NONE, &wants_variants, 0, "describe the variants instead", NULL},
    {"parameters", 0, POPT_ARG_NONE, &wants_parameters, 0,
     "describe the keys that --set and suites take instead", NULL},
    POPT_TABLEEND,
};

static const struct poptOption options[] = {
    GB_INCLUDE_OPTIONS(gb_choice_options, NULL),
    GB_INCLUDE_OPTIONS(own_options, NULL),
    POPT_TABLEEND,
};

static gb_status list(gb_invocation *invocation) {
    gb_run_request request = gb_default_request(invocation);
    if (gb_apply_options(&gb_typed, &request, NULL))
        return gb_failure();
    gb_listing listing = wants_parameters ? GB_LIST_PARAMETERS
                         : wants_variants ? GB_LIST_VARIANTS
                                          : GB_LIST_CASES;
    gb_table table;
    gb_status status = gb_describe_choice(request.algorithms, &request.choice, listing, &table);
    return gb_print_outcome(invocation, status, &table);
}

const gb_command gb_list_command = {
    .name = "list",
    .summary = "list the cases of a suite, the variants or the parameters",
    .options = options,
    .prints_results = true,
    .run = list,
};
