#include "cli/run_options.h"
#include "import/case_files.h"

static const char *parent;

static const struct poptOption own_options[] = {
    {"out", 0, POPT_ARG_STRING, &parent, 0, "each case gets a folder here", "DIR"},
    POPT_TABLEEND,
};

static const struct poptOption options[] = {
    GB_INCLUDE_OPTIONS(gb_choice_options, NULL),
    GB_INCLUDE_OPTIONS(own_options, NULL),
    POPT_TABLEEND,
};

static gb_status generate(gb_invocation *invocation) {
    if (!gb_typed.choice.suites || !parent || !*parent)
        return gb_fail(GB_BAD_INPUT, "generate needs --suite, and --out with a folder's name");
    gb_run_request request = gb_default_request(invocation);
    if (gb_apply_options(&gb_typed, &request, NULL))
        return gb_failure();
    gb_table table;
    gb_status status = gb_generate(request.algorithms, &request.choice, parent, &table);
    return gb_print_outcome(invocation, status, &table);
}

const gb_command gb_generate_command = {
    .name = "generate",
    .summary = "write the inputs of a suite's cases as files for other programs",
    .options = options,
    .prints_results = true,
    .run = generate,
};
