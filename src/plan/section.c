#include "plan/section.h"

#include <math.h>

#include "kernel/algorithm.h"

static gb_status find_name(GPtrArray *known, const char *what, const char *name, const char *where,
                           int *place) {
    return gb_choose(what, name, known->pdata, known->len, sizeof(char *), place) ? gb_blame(where)
                                                                                  : GB_OK;
}

gb_status gb_section_algorithm(const gb_algorithm *const *algorithms, const gb_ini_section *text,
                               const gb_algorithm **algorithm) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const gb_algorithm *const *each = algorithms; *each; each++)
        g_ptr_array_add(known, (char *)(*each)->name);
    const gb_ini_key *key = gb_ini_key_named(text->keys, "algorithm");
    int place = 0;
    if (find_name(known, "algorithm", key ? key->text : text->word, key ? key->where : text->where,
                  &place))
        return gb_failure();
    *algorithm = algorithms[place];
    return GB_OK;
}

static void add_params(GPtrArray *known, const gb_param *table) {
    for (; table && table->name; table++)
        if (!gb_is_hidden(table->name))
            gb_text_index(known, table->name);
}

static GPtrArray *keys_of(const gb_algorithm *const *algorithms) {
    GPtrArray *known = g_ptr_array_new();
    for (; *algorithms; algorithms++) {
        add_params(known, (*algorithms)->params);
        for (const gb_variant *variant = (*algorithms)->variants; variant->name; variant++)
            add_params(known, variant->settings);
    }
    return known;
}

gb_status gb_check_keys(const gb_algorithm *const *algorithms, const GArray *keys,
                        bool in_section) {
    static const char *const section_keys[] = {"algorithm", "size", "variant", "input",
                                               "gate_threshold"};
    g_autoptr(GPtrArray) known = keys_of(algorithms);
    GB_EACH (name, section_keys, in_section ? G_N_ELEMENTS(section_keys) : 0)
        gb_text_index(known, *name);
    GB_EACH_IN (const gb_ini_key, key, keys)
        if (find_name(known, "key", key->name, key->where, &(int){0}))
            return gb_failure();
    return GB_OK;
}

gb_status gb_check_variants(const gb_algorithm *const *algorithms, const char *list,
                            const char *where) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; *algorithms; algorithms++)
        for (const gb_variant *variant = (*algorithms)->variants; variant->name; variant++)
            gb_text_index(known, variant->name);
    gb_text_index(known, GB_REFERENCE_VARIANT);
    gb_text_index(known, "all");
    g_auto(GStrv) names = gb_split_commas(list ? list : "all");
    for (char **name = names; *name; name++)
        if (find_name(known, "variant", *name, where, &(int){0}))
            return gb_failure();
    return GB_OK;
}

gb_status gb_read_size(const char *name, const char *where, gb_size *size) {
    static const char *const names[GB_SIZES] = {"smoke", "default", "full"};
    return GB_CHOOSE("size", name, names, (int *)size) ? gb_blame(where) : GB_OK;
}

/* In 1,024 the comma groups digits, and in a real's 0,5 it may be the decimal mark. */
static bool has_comma_within_number(gb_param_kind kind, const char *text, size_t items) {
    static const char digits[] = "0123456789";
    bool may_be_pairs = kind == GB_REAL && items % 2 == 0 && !text[strspn(text, "0123456789,- ")];
    for (const char *comma = text; kind != GB_TEXT && (comma = strchr(comma, ',')); comma++) {
        size_t after = strspn(comma + 1, digits);
        if (comma > text && strchr(digits, comma[-1]) && after > 0 &&
            (may_be_pairs || (after > 1 && comma[1] == '0')))
            return true;
    }
    return false;
}

gb_status gb_check_list(const gb_param *param, const gb_ini_key *key) {
    g_auto(GStrv) items = gb_split_items(key->text);
    if (has_comma_within_number(param->kind, key->text, g_strv_length(items)))
        return gb_refuse(key->where,
                         "%s = %s may have a comma within a number; write numbers as 1024 or "
                         "0.5, and a sweep with a space after each comma",
                         key->name, key->text);
    gb_values values = {.count = 1};
    gb_copy_text(values.items->name, sizeof values.items->name, param->name);
    for (char **item = items; *item; item++)
        if (gb_assign(&values, param, *item))
            return gb_blame(key->where);
    return GB_OK;
}

/* Where a table's values come from, the strongest first. */
typedef struct {
    gb_section *section;
    const GArray *sets, *keys;
    GPtrArray *names;          /* of the algorithm's parameters and settings */
    bool has_own_lists;        /* in `tuning`, as a kernel's sizes and defines have */
    const char *const *checks; /* more for each place, which are not timed; or NULL */
} sources;

/* A kernel may have both n and N. Otherwise the case of a name does not count. */
static const gb_ini_key *key_for(const sources *from, const GArray *keys, const char *name) {
    GB_EACH_IN (const gb_ini_key, key, keys) {
        bool is_exact = g_ptr_array_find_with_equal_func(from->names, key->name, g_str_equal, NULL);
        if ((is_exact ? strcmp : strcasecmp)(key->name, name) == 0)
            return key;
    }
    return NULL;
}

/* Replaces each combination by one for each of the key's values, and for each of the checks. */
static gb_status multiply(const gb_param *param, const gb_ini_key *key, const char *checks,
                          GArray **all) {
    g_auto(GStrv) timed = gb_split_items(key->text);
    g_auto(GStrv) items =
        gb_split_items(checks ? gb_intern("%s,%s", key->text, checks) : key->text);
    if (gb_check_list(param, key))
        return gb_failure();
    if ((size_t)(*all)->len * g_strv_length(items) > GB_LARGEST_SWEEP)
        return gb_refuse(key->where, "the sweep grows past the limit of %d cases",
                         GB_LARGEST_SWEEP);
    g_autoptr(GArray) before = *all;
    *all = GB_ARRAY_OF(gb_combination);
    size_t first_check = g_strv_length(timed);
    GB_EACH_IN (const gb_combination, old, before) {
        for (size_t i = 0; items[i]; i++) {
            gb_combination *added = gb_append(*all, old);
            added->is_check_only |= i >= first_check;
            gb_assign(&added->values, param, items[i]);
        }
    }
    return GB_OK;
}

/* Starts a list with every combination of the table's values. */
static gb_status sweep(const gb_param *table, const sources *from, GArray **all) {
    gb_section *section = from->section;
    *all = GB_ARRAY_OF(gb_combination);
    gb_append(*all, &(gb_combination){.values = gb_preset_values(table)});
    for (const gb_param *param = table; param && param->name; param++) {
        const gb_ini_key *key = key_for(from, from->sets, param->name);
        key = key ? key : key_for(from, from->keys, param->name);
        const char *checks = !key && from->checks ? from->checks[param - table] : NULL;
        gb_ini_key own = {param->name, param->tuning ? param->tuning : param->preset, param->help};
        if (!key && (checks || (from->has_own_lists && param->tuning)))
            key = &own;
        if (key && multiply(param, key, checks, all))
            return gb_failure();
        if (key && table == section->algorithm->params && !section->misplaced &&
            !gb_param_applies(param, section->input))
            section->misplaced = gb_intern("%s: %s applies only to %s", key->where, param->name,
                                           section->input ? "generated input" : "an input file");
    }
    return GB_OK;
}

/* A variant's settings multiply that variant alone. Those of the variants that are left out are
 * checked too. */
static gb_status read_sweeps(const gb_choice *choice, const GArray *sets, const GArray *keys,
                             gb_section *section) {
    const gb_algorithm *algorithm = section->algorithm;
    const gb_description *kernel = gb_described(algorithm);
    g_autoptr(GPtrArray) names = keys_of((const gb_algorithm *[]){algorithm, NULL});
    sources from = {section, sets, keys, names, .has_own_lists = kernel && !choice->tunes};
    const gb_ini_key *named = gb_ini_key_named(keys, "variant"),
                     *threshold = gb_ini_key_named(keys, "gate_threshold");
    double percent = NAN;
    if (threshold && gb_read_percent(threshold->name, threshold->text, &percent))
        return gb_blame(threshold->where);
    for (const gb_variant *variant = algorithm->variants; variant->name; variant++) {
        g_autoptr(GArray) settings = NULL;
        if (sweep(variant->settings, &from, &settings))
            return gb_failure();
        if (!gb_list_allows(choice->variants, variant->name) ||
            (named && !gb_list_allows(named->text, variant->name)))
            continue;
        GB_EACH_IN (const gb_combination, each, settings)
            gb_append(
                section->variants,
                &(gb_planned_variant){
                    variant, each->values,
                    .gate_threshold =
                        kernel ? gb_variant_of(kernel, &each->values)->gate_threshold : percent});
    }
    from.has_own_lists = kernel;
    from.checks = kernel && !choice->tunes ? kernel->checks : NULL;
    return sweep(algorithm->params, &from, &section->cases);
}

/* The key may be NULL. */
static gb_status read_sizes(const gb_ini_key *key, bool has_size[GB_SIZES]) {
    g_auto(GStrv) names = gb_split_commas(key ? key->text : "smoke, default, full");
    gb_size size = GB_SMOKE;
    for (char **name = names; *name; name++) {
        if (gb_read_size(*name, key ? key->where : "", &size))
            return gb_failure();
        has_size[size] = true;
    }
    return GB_OK;
}

static gb_status check_names(const gb_algorithm *algorithm, const GArray *keys) {
    const gb_algorithm *const only[] = {algorithm, NULL};
    const gb_ini_key *named = gb_ini_key_named(keys, "variant");
    if (gb_check_keys(only, keys, true))
        return gb_failure();
    return named ? gb_check_variants(only, named->text, named->where) : GB_OK;
}

gb_status gb_read_section(const gb_algorithm *algorithm, const gb_ini_section *text,
                          const gb_choice *choice, const GArray *sets, gb_section *section) {
    *section = (gb_section){algorithm, text->suite, text->where,
                            .variants = GB_ARRAY_OF(gb_planned_variant)};
    bool is_kernel = gb_described(algorithm);
    if (is_kernel && choice->input)
        return gb_fail(GB_BAD_INPUT, "--input: a [kernel] names its files with fill.NAME");
    if ((!is_kernel && !choice->lacks_plugin && check_names(algorithm, text->keys)) ||
        read_sizes(gb_ini_key_named(text->keys, "size"), section->has_size))
        return gb_failure();
    /* --input replaces all the keys, and a kernel's are in its description, but for the seed. */
    g_autoptr(GArray) keys = GB_ARRAY_OF(gb_ini_key);
    GB_EACH_IN (const gb_ini_key, key, text->keys)
        if (!choice->input && (!is_kernel || strcasecmp(key->name, "seed") == 0))
            gb_append(keys, key);
    const gb_ini_key *input = gb_ini_key_named(keys, "input");
    if (input) {
        section->where = input->where;
        section->input = g_path_is_absolute(input->text)
                             ? input->text
                             : gb_intern("%s/%s", text->folder, input->text);
    } else if (choice->input) {
        section->where = "--input";
        section->input = choice->input;
        read_sizes(NULL, section->has_size);
    }
    return read_sweeps(choice, sets, keys, section);
}

void gb_section_free(gb_section *section) {
    g_clear_pointer(&section->variants, g_array_unref);
    g_clear_pointer(&section->cases, g_array_unref);
}
