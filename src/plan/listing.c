#include "plan/plan.h"

#include <inttypes.h>

#include "kernel/description.h"

static gb_status add_suites(gb_table *table, const gb_algorithm *const *algorithms,
                            const gb_choice *choice) {
    g_autoptr(GArray) cases = gb_new_cases();
    gb_status status = gb_plan(algorithms, choice, cases);
    GB_EACH_IN (const gb_planned_case, planned, cases) {
        const char *names = "";
        const gb_variant *latest = NULL;
        GB_EACH_IN (const gb_planned_variant, each, planned->variants) {
            names = gb_join(names, ",", each->variant == latest ? "" : each->variant->name);
            latest = each->variant;
        }
        GB_ADD_ROW(table, {"suite", "suite", .cell = gb_text_cell(planned->suite)},
                   {"algorithm", .cell = gb_text_cell(planned->algorithm->name)},
                   {"case", "case", .cell = gb_text_cell(planned->name)},
                   {"variants", "variants", .cell = gb_text_cell(names)});
    }
    return status;
}

/* Without --suite, a choice has only to fit one of the shipped suites. */
static gb_status add_cases(gb_table *table, const gb_algorithm *const *algorithms,
                           gb_choice choice) {
    if (choice.suites)
        return add_suites(table, algorithms, &choice);
    g_autofree const char **shipped = gb_shipped_suites();
    for (const char **suite = shipped; *suite; suite++) {
        choice.suites = *suite;
        add_suites(table, algorithms, &choice);
    }
    return table->row_count ? GB_OK : gb_failure();
}

static void add_parameters(gb_table *table, const char *algorithm, const char *variant,
                           const gb_param *param) {
    for (; param && param->name && !gb_is_hidden(param->name); param++) {
        const char *range = gb_intern("%" PRId64 " to %" PRId64, param->min, param->max);
        GB_ADD_ROW(table,
                   {"algorithm", "algorithm", gb_text_cell(algorithm), .place = GB_ABOVE_ROWS},
                   {"key", "key", .cell = gb_text_cell(param->name)},
                   {"variant", "of variant", .cell = gb_text_cell(variant)},
                   {"default", "default", .cell = gb_text_cell(param->preset)},
                   {"values", "values",
                    .cell = gb_text_cell(param->min < param->max ? range : param->choices)},
                   {"tuning", "tune tries", gb_text_cell(param->tuning), .hides_if_empty = true},
                   {"help", "meaning", gb_text_cell(param->help), .place = GB_BELOW_ROW});
    }
}

static void add_algorithm(gb_table *table, gb_listing listing, const gb_algorithm *algorithm) {
    if (listing == GB_LIST_PARAMETERS)
        add_parameters(table, algorithm->name, NULL, algorithm->params);
    for (const gb_variant *variant = algorithm->variants; variant->name; variant++) {
        if (listing == GB_LIST_PARAMETERS)
            add_parameters(table, algorithm->name, variant->name, variant->settings);
        else
            GB_ADD_ROW(
                table,
                {"algorithm", "algorithm", gb_text_cell(algorithm->name), .place = GB_ABOVE_ROWS},
                {"variant", "variant", .cell = gb_text_cell(variant->name)},
                {"promise", "promise", .cell = gb_text_cell(gb_promise_names[variant->promise])},
                {"help", "idea", .cell = gb_text_cell(variant->help)});
    }
}

gb_status gb_describe_choice(const gb_algorithm *const *algorithms, const gb_choice *choice,
                             gb_listing listing, gb_table *table) {
    static const char *const names[] = {[GB_LIST_CASES] = "cases",
                                        [GB_LIST_VARIANTS] = "variants",
                                        [GB_LIST_PARAMETERS] = "parameters"};
    *table = (gb_table){.name = names[listing]};
    if (listing == GB_LIST_CASES)
        return add_cases(table, algorithms, *choice);
    if (!choice->suites && choice->case_glob)
        return gb_fail(GB_BAD_INPUT, "with --variants or --parameters, --case needs --suite");
    g_autoptr(GArray) cases = gb_new_cases();
    if (choice->suites ? gb_plan(algorithms, choice, cases)
                       : gb_check_variants(algorithms, choice->variants, "--variant"))
        return gb_failure();
    for (; *algorithms && !choice->suites; algorithms++)
        add_algorithm(table, listing, *algorithms);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    GB_EACH_IN (const gb_planned_case, planned, cases)
        if (g_hash_table_add(added, (void *)planned->algorithm))
            add_algorithm(table, listing, planned->algorithm);
    return GB_OK;
}
