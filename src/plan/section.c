#include "plan/section.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/params.h"
#include "base/text.h"
#include "kernel/algorithm.h"

static gb_status fail_at(const char *where) {
    return gb_fail(GB_BAD_INPUT, "%s: %s", where, gb_error_message());
}

static gboolean is_same_name(const void *a, const void *b) {
    return strcasecmp(a, b) == 0;
}

static void add_name(GPtrArray *known, const char *name) {
    if (!g_ptr_array_find_with_equal_func(known, name, is_same_name, NULL))
        g_ptr_array_add(known, (char *)name);
}

/* The place may be NULL. */
static gb_status find_name(GPtrArray *known, const char *what, const char *name, const char *where,
                           unsigned *place) {
    if (g_ptr_array_find_with_equal_func(known, name, is_same_name, place))
        return GB_OK;
    gb_fail_unknown(what, name, (const char *const *)known->pdata, known->len);
    return fail_at(where);
}

gb_status gb_section_algorithm(const gb_algorithm *const *algorithms, const gb_ini_section *text,
                               const gb_algorithm **algorithm) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const gb_algorithm *const *each = algorithms; *each; each++)
        g_ptr_array_add(known, (char *)(*each)->name);
    const gb_ini_key *key = gb_ini_key_named(text->keys, "algorithm");
    g_autofree char *first_word = g_strndup(text->title, strcspn(text->title, " \t:"));
    unsigned place = 0;
    if (find_name(known, "algorithm", key ? key->text : first_word, key ? key->where : text->where,
                  &place))
        return gb_failure();
    *algorithm = algorithms[place];
    return GB_OK;
}

static void add_params(GPtrArray *known, const gb_param *table) {
    for (; table && table->name; table++)
        if (!gb_is_hidden(table->name))
            add_name(known, table->name);
}

gb_status gb_check_keys(const gb_algorithm *const *algorithms, const GArray *keys,
                        bool in_section) {
    static const char *const section_keys[] = {"algorithm", "size", "variant", "input",
                                               "gate_threshold"};
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; *algorithms; algorithms++) {
        add_params(known, (*algorithms)->params);
        for (const gb_variant *variant = (*algorithms)->variants; variant->name; variant++)
            add_params(known, variant->settings);
    }
    for (size_t i = 0; in_section && i < G_N_ELEMENTS(section_keys); i++)
        add_name(known, section_keys[i]);
    GB_EACH_IN (const gb_ini_key, key, keys)
        if (find_name(known, "key", key->name, key->where, NULL))
            return gb_failure();
    return GB_OK;
}

gb_status gb_check_variants(const gb_algorithm *const *algorithms, char *const *names,
                            const char *where) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (; *algorithms; algorithms++)
        for (const gb_variant *variant = (*algorithms)->variants; variant->name; variant++)
            add_name(known, variant->name);
    add_name(known, GB_REFERENCE_VARIANT);
    add_name(known, "all");
    for (; names && *names; names++)
        if (find_name(known, "variant", *names, where, NULL))
            return gb_failure();
    return GB_OK;
}

gb_status gb_read_size(const char *name, const char *where, gb_size *size) {
    static const char *const names[GB_SIZES] = {"smoke", "default", "full"};
    for (*size = 0; *size < GB_SIZES; ++*size)
        if (is_same_name(names[*size], name))
            return GB_OK;
    gb_fail_unknown("size", name, names, GB_SIZES);
    return fail_at(where);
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

/* Appends a gb_value for each. */
static gb_status read_list(const gb_param *param, const gb_ini_key *key, GArray *list) {
    g_auto(GStrv) items = gb_split_items(key->text);
    if (has_comma_within_number(param->kind, key->text, g_strv_length(items)))
        return gb_fail(GB_BAD_INPUT,
                       "%s: %s = %s may have a comma within a number; write numbers as 1024 or "
                       "0.5, and a sweep with a space after each comma",
                       key->where, key->name, key->text);
    gb_values values = {.count = 1};
    gb_copy_text(values.items->name, sizeof values.items->name, param->name);
    for (char **item = items; *item; item++) {
        if (gb_assign(&values, param, *item))
            return fail_at(key->where);
        gb_append(list, values.items);
    }
    return GB_OK;
}

gb_status gb_check_list(const gb_param *param, const gb_ini_key *key) {
    g_autoptr(GArray) list = GB_ARRAY_OF(gb_value);
    gb_status status = read_list(param, key, list);
    return status;
}

/* Where a table's values come from, the strongest first. */
typedef struct {
    const gb_algorithm *algorithm;
    const GArray *sets, *keys;
    bool has_own_lists;        /* in `tuning`, as a kernel's sizes and defines have */
    const char *const *checks; /* more for each place, or NULL */
} sweep_sources;

static bool has_exactly(const gb_param *table, const char *name) {
    const gb_param *param = gb_param_named(table, name);
    return param && strcmp(param->name, name) == 0;
}

/* A kernel may have both n and N. Otherwise the case of a name does not count. */
static const gb_ini_key *key_for(const gb_algorithm *algorithm, const GArray *keys,
                                 const char *name) {
    GB_EACH_IN (const gb_ini_key, key, keys) {
        bool is_exact = has_exactly(algorithm->params, key->name);
        for (const gb_variant *variant = algorithm->variants; variant->name; variant++)
            is_exact |= has_exactly(variant->settings, key->name);
        if ((is_exact ? strcmp : strcasecmp)(key->name, name) == 0)
            return key;
    }
    return NULL;
}

static gb_status read_axis(const gb_param *param, const sweep_sources *from, const char *checks,
                           gb_sweep_axis *axis) {
    const gb_ini_key *key = key_for(from->algorithm, from->sets, param->name);
    key = key ? key : key_for(from->algorithm, from->keys, param->name);
    gb_ini_key own = {(char *)param->name, (char *)(param->tuning ? param->tuning : param->preset),
                      (char *)param->help};
    if (key)
        checks = NULL;
    else if (checks || (from->has_own_lists && param->tuning))
        key = &own;
    *axis = (gb_sweep_axis){GB_ARRAY_OF(gb_value), key ? key->where : NULL, 0};
    if (key && read_list(param, key, axis->values))
        return gb_failure();
    axis->timed = axis->values->len;
    own.text = (char *)checks;
    return checks ? read_list(param, &own, axis->values) : GB_OK;
}

static gb_status read_sweep(const gb_param *table, const sweep_sources *from, gb_sweep *sweep) {
    *sweep = (gb_sweep){.presets = gb_preset_values(table), .count = 1};
    for (int i = 0; i < sweep->presets.count; i++) {
        gb_sweep_axis *axis = &sweep->axes[i];
        if (read_axis(&table[i], from, from->checks ? from->checks[i] : NULL, axis))
            return gb_failure();
        sweep->count *= MAX(axis->values->len, 1);
        if (sweep->count > GB_LARGEST_SWEEP)
            return gb_fail(GB_BAD_INPUT, "%s: the sweep grows past the limit of %d cases",
                           axis->where, GB_LARGEST_SWEEP);
    }
    return GB_OK;
}

bool gb_is_only_checked(const gb_sweep *sweep, size_t place) {
    bool is_checked = false;
    for (int i = sweep->presets.count - 1; i >= 0; i--) {
        size_t count = sweep->axes[i].values->len;
        is_checked |= count && place % count >= sweep->axes[i].timed;
        place /= MAX(count, 1);
    }
    return is_checked;
}

gb_values gb_sweep_at(const gb_sweep *sweep, size_t place) {
    gb_values values = sweep->presets;
    for (int i = values.count - 1; i >= 0; i--) {
        const GArray *axis = sweep->axes[i].values;
        if (axis && axis->len) {
            values.items[i] = g_array_index(axis, gb_value, place % axis->len);
            place /= axis->len;
        }
    }
    return values;
}

static void free_sweep(gb_sweep *sweep) {
    for (int i = 0; i < GB_MAX_VALUES; i++)
        g_clear_pointer(&sweep->axes[i].values, g_array_unref);
}

/* The settings of the variants that are left out are checked too. */
static gb_status read_sweeps(const GArray *keys, const gb_overrides *overrides,
                             char *const *variants, double gate_threshold, gb_section *section) {
    const gb_algorithm *algorithm = section->algorithm;
    const gb_description *kernel = gb_described(algorithm);
    sweep_sources from = {algorithm, overrides->sets, keys, kernel && !overrides->tunes, NULL};
    for (const gb_variant *variant = algorithm->variants; variant->name; variant++) {
        gb_variant_sweep swept = {.variant = variant, .gate_threshold = gate_threshold};
        gb_status status = read_sweep(variant->settings, &from, &swept.settings);
        if (kernel)
            swept.gate_threshold = gb_variant_of(kernel, &swept.settings.presets)->gate_threshold;
        if (gb_names_allow(variants, variant->name))
            gb_append(section->variants, &swept);
        else
            free_sweep(&swept.settings);
        if (status)
            return status;
    }
    from.has_own_lists = kernel;
    from.checks = kernel && !overrides->tunes ? kernel->checks : NULL;
    return read_sweep(algorithm->params, &from, &section->params);
}

/* The key may be NULL. */
static gb_status read_sizes(const gb_ini_key *key, bool has_size[GB_SIZES]) {
    for (gb_size size = 0; size < GB_SIZES; size++)
        has_size[size] = !key;
    g_auto(GStrv) names = key ? gb_split_commas(key->text) : NULL;
    for (size_t i = 0; key && names[i]; i++) {
        gb_size size;
        if (gb_read_size(names[i], key->where, &size))
            return gb_failure();
        has_size[size] = true;
    }
    return GB_OK;
}

/* Its other keys are in its description. */
static gb_status read_kernel_sweeps(const gb_ini_section *text, const gb_overrides *overrides,
                                    gb_section *section) {
    const gb_ini_key *seed = gb_ini_key_named(text->keys, "seed");
    if (overrides->input)
        return gb_fail(GB_BAD_INPUT, "--input: a [kernel] names its files with fill.NAME");
    if (read_sizes(gb_ini_key_named(text->keys, "size"), section->has_size))
        return gb_failure();
    g_autoptr(GArray) keys = GB_ARRAY_OF(gb_ini_key);
    g_array_append_vals(keys, seed, seed != NULL);
    return read_sweeps(keys, overrides, NULL, NAN, section);
}

gb_status gb_read_section(const gb_algorithm *algorithm, const gb_ini_section *text,
                          const gb_overrides *overrides, gb_section *section) {
    *section = (gb_section){.algorithm = algorithm,
                            .suite = text->suite,
                            .where = text->where,
                            .variants = GB_ARRAY_OF(gb_variant_sweep)};
    if (gb_described(algorithm))
        return read_kernel_sweeps(text, overrides, section);
    const gb_algorithm *const only[] = {algorithm, NULL};
    const gb_ini_key *variant = gb_ini_key_named(text->keys, "variant");
    g_auto(GStrv) variants = variant ? gb_split_commas(variant->text) : NULL;
    bool knows_all = !overrides->lacks_plugin;
    if ((knows_all && gb_check_keys(only, text->keys, true)) ||
        read_sizes(gb_ini_key_named(text->keys, "size"), section->has_size) ||
        (knows_all && variant && gb_check_variants(only, variants, variant->where)))
        return gb_failure();
    if (overrides->input) {
        section->where = "--input";
        section->input = g_strdup(overrides->input);
        read_sizes(NULL, section->has_size);
        g_autoptr(GArray) none = gb_new_ini_keys();
        return read_sweeps(none, overrides, NULL, NAN, section);
    }
    const gb_ini_key *input = gb_ini_key_named(text->keys, "input");
    if (input) {
        section->where = input->where;
        section->input = g_path_is_absolute(input->text)
                             ? g_strdup(input->text)
                             : g_strdup_printf("%s/%s", text->folder, input->text);
    }
    const gb_ini_key *threshold = gb_ini_key_named(text->keys, "gate_threshold");
    double percent = NAN;
    if (threshold && gb_read_percent(threshold->name, threshold->text, &percent))
        return fail_at(threshold->where);
    return read_sweeps(text->keys, overrides, variants, percent, section);
}

void gb_section_free(gb_section *section) {
    for (size_t i = 0; i < section->variants->len; i++)
        free_sweep(&g_array_index(section->variants, gb_variant_sweep, i).settings);
    g_clear_pointer(&section->variants, g_array_unref);
    free_sweep(&section->params);
    g_free(section->input);
}
