#include <math.h>
#include <stdlib.h>

#include "algorithms/list.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "format/escape.h"
#include "import/case_files.h"
#include "run/preflight.h"
#include "run/progress.h"

static gb_choice choice = {.size = "default"};
static const char **plugins;
static const char *parent;

static const struct poptOption options[] = {
    GB_CHOICE_OPTIONS(&choice, &plugins),
    {"out", 0, POPT_ARG_STRING, &parent, 0, "each case gets a folder here", "DIR"},
    POPT_TABLEEND,
};

static const gb_column columns[] = {{.key = "case", .heading = "case", .place = GB_ABOVE_ROWS},
                                    {.key = "folder", .heading = "folder"},
                                    {.key = "input_digest"},
                                    {0}};

/* The digest parts cases whose names are long, differ only in odd characters, or are equal. */
static char *folder_of(const gb_ready_case *ready) {
    enum { LONGEST_NAME = 120 };
    char *name = gb_harmless_name(ready->planned->name, LONGEST_NAME);
    char *folder = gb_format("%s/%s-%.8s", parent, name,
                             gb_digest_extend(ready->input_digest, ready->planned->name).hex);
    free(name);
    return folder;
}

static gb_status write_case(const gb_planned_case *planned, gb_table *table) {
    gb_ready_case *ready = gb_new(1, sizeof *ready);
    int results = gb_divert_output();
    gb_status status = gb_case_open(planned, ready);
    gb_restore_output(results);
    if (!status && ready->obstacle.result != GB_RESULT_OK)
        status = gb_fail(GB_UNSUPPORTED, "%s", ready->obstacle.message);
    char *folder = folder_of(ready);
    if (!status)
        status = gb_write_case(ready, folder);
    if (!status)
        gb_table_add_row(table, (gb_cell[]){gb_text_cell(planned->name), gb_text_cell(folder),
                                            gb_text_cell(ready->input_digest.hex)});
    free(folder);
    gb_case_close(ready);
    free(ready);
    return status;
}

static gb_status write_cases(const gb_list *cases, gb_table *table) {
    for (size_t i = 0; i < cases->count; i++) {
        const gb_planned_case *planned = (const gb_planned_case *)cases->items + i;
        gb_status status = write_case(planned, table);
        if (status == GB_UNSUPPORTED)
            gb_progress_notice("%s is skipped: %s", planned->name, gb_error_message());
        else if (status)
            return status;
    }
    return table->row_count ? GB_OK : gb_fail(GB_FAILED, "no case could be written");
}

static gb_status generate(gb_invocation *invocation) {
    if (!choice.suites || !parent || !*parent)
        return gb_fail(GB_BAD_INPUT, "generate needs --suite, and --out with a folder's name");
    const gb_algorithm *const *algorithms = gb_algorithms;
    if (gb_load_sound_plugins(plugins, (gb_process_limits){1, INFINITY}, &algorithms, NULL))
        return gb_failure();
    gb_list cases = {.item_size = sizeof(gb_planned_case)};
    gb_table table = gb_table_new("cases", columns);
    gb_status status = gb_plan(algorithms, &choice, &cases);
    if (!status)
        status = write_cases(&cases, &table);
    if (!status)
        gb_table_print(&table, invocation->format, stdout);
    gb_table_free(&table);
    gb_plan_free(&cases);
    return status;
}

const gb_command gb_generate_command = {
    .name = "generate",
    .summary = "write the inputs of a suite's cases as files for other programs",
    .options = options,
    .prints_results = true,
    .run = generate,
};
