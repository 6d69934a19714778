#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "algorithms/list.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/selection.h"
#include "run/measurement.h"
#include "run/preflight.h"

static gb_choice choice = {.size = "default"};
static const char **plugins;
static const gb_algorithm *const *algorithms = gb_algorithms;
static int wants_variants, wants_parameters;

static const struct poptOption options[] = {
    GB_CHOICE_OPTIONS(&choice, &plugins),
    {"variants", 0, POPT_ARG_NONE, &wants_variants, 0, "describe the variants instead", NULL},
    {"parameters", 0, POPT_ARG_NONE, &wants_parameters, 0,
     "describe the keys that --set and suites take instead", NULL},
    POPT_TABLEEND,
};

static const gb_column case_columns[] = {{.key = "suite", .heading = "suite"},
                                         {.key = "algorithm"},
                                         {.key = "case", .heading = "case"},
                                         {.key = "variants", .heading = "variants"},
                                         {0}};

static const gb_column variant_columns[] = {
    {.key = "algorithm", .heading = "algorithm", .place = GB_ABOVE_ROWS},
    {.key = "variant", .heading = "variant"},
    {.key = "promise", .heading = "promise"},
    {.key = "help", .heading = "idea"},
    {0}};

static const gb_column parameter_columns[] = {
    {.key = "algorithm", .heading = "algorithm", .place = GB_ABOVE_ROWS},
    {.key = "key", .heading = "key"},
    {.key = "variant", .heading = "of variant"},
    {.key = "default", .heading = "default"},
    {.key = "values", .heading = "values"},
    {.key = "tuning", .heading = "tune tries", .hides_if_empty = true},
    {.key = "help", .heading = "meaning", .place = GB_BELOW_ROW},
    {0}};

static void add_case(gb_table *table, const gb_planned_case *planned) {
    const gb_planned_variant *variants = planned->variants.items;
    char names[1024] = "";
    for (size_t i = 0; i < planned->variants.count; i++)
        if (i == 0 || variants[i].variant != variants[i - 1].variant)
            gb_append_text(names, sizeof names, "%s%s", i ? "," : "", variants[i].variant->name);
    gb_table_add_row(table, (gb_cell[]){gb_text_cell(planned->suite),
                                        gb_text_cell(planned->algorithm->name),
                                        gb_text_cell(planned->name), gb_text_cell(names)});
}

static gb_status add_suite(gb_table *table, const char *suite) {
    gb_choice one = choice;
    one.suites = suite;
    gb_list cases = {.item_size = sizeof(gb_planned_case)};
    gb_status status = gb_plan(algorithms, &one, &cases);
    for (size_t i = 0; i < cases.count; i++)
        add_case(table, (gb_planned_case *)cases.items + i);
    gb_plan_free(&cases);
    return status;
}

/* Without --suite, a selection has only to fit one of the shipped suites. */
static gb_status add_cases(gb_table *table) {
    if (choice.suites)
        return add_suite(table, choice.suites);
    g_auto(GStrv) shipped = gb_shipped_suites();
    for (char **suite = shipped; *suite; suite++)
        add_suite(table, *suite);
    return table->row_count ? GB_OK : gb_failure();
}

static void add_parameters(gb_table *table, const char *algorithm, const char *variant,
                           const gb_param *param) {
    for (; param && param->name; param++) {
        char *range = gb_format("%" PRId64 " to %" PRId64, param->min, param->max);
        const char *values = param->min < param->max ? range : param->choices;
        gb_table_add_row(table, (gb_cell[]){gb_text_cell(algorithm), gb_text_cell(param->name),
                                            gb_text_cell(variant), gb_text_cell(param->preset),
                                            gb_text_cell(values), gb_text_cell(param->tuning),
                                            gb_text_cell(param->help)});
        free(range);
    }
}

static void add_algorithm(gb_table *table, const gb_algorithm *algorithm) {
    if (wants_parameters)
        add_parameters(table, algorithm->name, NULL, algorithm->params);
    for (const gb_variant *variant = algorithm->variants; variant->name; variant++) {
        if (wants_parameters)
            add_parameters(table, algorithm->name, variant->name, variant->settings);
        else
            gb_table_add_row(table,
                             (gb_cell[]){gb_text_cell(algorithm->name), gb_text_cell(variant->name),
                                         gb_text_cell(gb_promise_name(variant->promise)),
                                         gb_text_cell(variant->help)});
    }
}

static bool has_algorithm(const gb_list *cases, const gb_algorithm *algorithm) {
    for (size_t i = 0; i < cases->count; i++)
        if (((const gb_planned_case *)cases->items)[i].algorithm == algorithm)
            return true;
    return false;
}

static gb_status add_algorithms(gb_table *table) {
    if (!choice.suites && choice.case_glob)
        return gb_fail(GB_BAD_INPUT, "with --variants or --parameters, --case needs --suite");
    g_auto(GStrv) variants = choice.variants ? gb_split_commas(choice.variants) : NULL;
    if (gb_check_variants(algorithms, variants, "--variant"))
        return gb_failure();
    gb_list cases = {.item_size = sizeof(gb_planned_case)};
    gb_status status = choice.suites ? gb_plan(algorithms, &choice, &cases) : GB_OK;
    for (const gb_algorithm *const *algorithm = algorithms; *algorithm; algorithm++)
        if (!choice.suites || has_algorithm(&cases, *algorithm))
            add_algorithm(table, *algorithm);
    gb_plan_free(&cases);
    return status;
}

static gb_status list(gb_invocation *invocation) {
    if (gb_load_sound_plugins(plugins, (gb_process_limits){1, INFINITY}, &algorithms, NULL))
        return gb_failure();
    gb_table table = wants_parameters ? gb_table_new("parameters", parameter_columns)
                     : wants_variants ? gb_table_new("variants", variant_columns)
                                      : gb_table_new("cases", case_columns);
    gb_status status =
        wants_parameters || wants_variants ? add_algorithms(&table) : add_cases(&table);
    if (!status)
        gb_table_print(&table, invocation->format, stdout);
    gb_table_free(&table);
    return status;
}

const gb_command gb_list_command = {
    .name = "list",
    .summary = "list the cases of a suite, the variants or the parameters",
    .options = options,
    .prints_results = true,
    .run = list,
};
