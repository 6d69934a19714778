#include "plan/listing.h"

#include <inttypes.h>

#include "base/text.h"
#include "kernel/expression.h"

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
    const gb_planned_variant *variants = (const gb_planned_variant *)planned->variants->data;
    char names[1024] = "";
    for (size_t i = 0; i < planned->variants->len; i++)
        if (i == 0 || variants[i].variant != variants[i - 1].variant)
            gb_append_text(names, sizeof names, "%s%s", i ? "," : "", variants[i].variant->name);
    gb_table_add_row(table, (gb_cell[]){gb_text_cell(planned->suite),
                                        gb_text_cell(planned->algorithm->name),
                                        gb_text_cell(planned->name), gb_text_cell(names)});
}

static gb_status add_suites(gb_table *table, const gb_algorithm *const *algorithms,
                            const gb_choice *choice) {
    g_autoptr(GArray) cases = gb_new_cases();
    gb_status status = gb_plan(algorithms, choice, cases);
    for (size_t i = 0; i < cases->len; i++)
        add_case(table, (gb_planned_case *)cases->data + i);
    return status;
}

/* Without --suite, a choice has only to fit one of the shipped suites. */
static gb_status add_cases(gb_table *table, const gb_algorithm *const *algorithms,
                           gb_choice choice) {
    if (choice.suites)
        return add_suites(table, algorithms, &choice);
    g_auto(GStrv) shipped = gb_shipped_suites();
    for (char **suite = shipped; *suite; suite++) {
        choice.suites = *suite;
        add_suites(table, algorithms, &choice);
    }
    return table->row_count ? GB_OK : gb_failure();
}

static void add_parameters(gb_table *table, const char *algorithm, const char *variant,
                           const gb_param *param) {
    for (; param && param->name && !gb_is_hidden(param->name); param++) {
        g_autofree char *range = g_strdup_printf("%" PRId64 " to %" PRId64, param->min, param->max);
        const char *values = param->min < param->max ? range : param->choices;
        gb_table_add_row(table, (gb_cell[]){gb_text_cell(algorithm), gb_text_cell(param->name),
                                            gb_text_cell(variant), gb_text_cell(param->preset),
                                            gb_text_cell(values), gb_text_cell(param->tuning),
                                            gb_text_cell(param->help)});
    }
}

static void add_keys(gb_table *table, const gb_algorithm *algorithm) {
    add_parameters(table, algorithm->name, NULL, algorithm->params);
    for (const gb_variant *variant = algorithm->variants; variant->name; variant++)
        add_parameters(table, algorithm->name, variant->name, variant->settings);
}

static void add_variants(gb_table *table, const gb_algorithm *algorithm) {
    for (const gb_variant *variant = algorithm->variants; variant->name; variant++)
        gb_table_add_row(table,
                         (gb_cell[]){gb_text_cell(algorithm->name), gb_text_cell(variant->name),
                                     gb_text_cell(gb_promise_name(variant->promise)),
                                     gb_text_cell(variant->help)});
}

static gb_status add_algorithms(gb_table *table, const gb_algorithm *const *algorithms,
                                const gb_choice *choice,
                                void (*add)(gb_table *table, const gb_algorithm *algorithm)) {
    if (!choice->suites && choice->case_glob)
        return gb_fail(GB_BAD_INPUT, "with --variants or --parameters, --case needs --suite");
    g_auto(GStrv) variants = choice->variants ? gb_split_commas(choice->variants) : NULL;
    if (!choice->suites && gb_check_variants(algorithms, variants, "--variant"))
        return gb_failure();
    g_autoptr(GArray) cases = gb_new_cases();
    gb_status status = choice->suites ? gb_plan(algorithms, choice, cases) : GB_OK;
    for (; *algorithms && !choice->suites; algorithms++)
        add(table, *algorithms);
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    GB_EACH_IN (const gb_planned_case, planned, cases)
        if (g_hash_table_add(added, (void *)planned->algorithm))
            add(table, planned->algorithm);
    return status;
}

gb_status gb_describe_choice(const gb_algorithm *const *algorithms, const gb_choice *choice,
                             gb_listing listing, gb_table *table) {
    if (listing == GB_LIST_PARAMETERS) {
        *table = gb_table_new("parameters", parameter_columns);
        return add_algorithms(table, algorithms, choice, add_keys);
    }
    if (listing == GB_LIST_VARIANTS) {
        *table = gb_table_new("variants", variant_columns);
        return add_algorithms(table, algorithms, choice, add_variants);
    }
    *table = gb_table_new("cases", case_columns);
    return add_cases(table, algorithms, *choice);
}
