#include "plan/plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <unistd.h>

#include "io/read.h"
#include "kernel/algorithm.h"
#include "plan/kernel_section.h"

typedef struct {
    const gb_choice *choice;
    gb_size size;
    GArray *sets; /* gb_ini_key */
    GArray *cases;
    size_t pairs;            /* of case and variant so far */
    bool has_excluded;       /* a case, by `where` */
    const char *passed_over; /* a case that the glob left out, as an example for the user */
} planner;

/* One that follows the variant is checked against itself by its bounds, and not bit for bit. */
const gb_planned_variant *gb_planned_reference(const gb_algorithm *algorithm) {
    static const gb_variant plain = {.name = GB_REFERENCE_VARIANT, .promise = GB_EXACT},
                            following = {.name = GB_REFERENCE_VARIANT, .promise = GB_REPRODUCIBLE};
    static const gb_planned_variant planned[] = {{.variant = &plain, .gate_threshold = NAN},
                                                 {.variant = &following, .gate_threshold = NAN}};
    return &planned[algorithm->reference->follow != NULL];
}

const char *const gb_promise_names[] = {
    [GB_EXACT] = "exact", [GB_REPRODUCIBLE] = "reproducible", [GB_TOLERANCE] = "tolerance"};

bool gb_same_values(const gb_values *a, const gb_values *b) {
    for (int i = 0; i < a->count; i++)
        if (strcmp(a->items[i].text, b->items[i].text) != 0)
            return false;
    return true;
}

/* Most parameters appear only when they differ from the preset, so that a new one renames no case.
 */
static char *case_name(const gb_section *section, const gb_values *values) {
    GString *name = g_string_new(section->algorithm->name);
    gb_values presets = gb_preset_values(section->algorithm->params);
    if (section->input)
        g_string_append_printf(name, "/input=%s", basename(section->input));
    for (int i = 0; i < values->count; i++) {
        const gb_param *param = &section->algorithm->params[i];
        const char *text = values->items[i].text, *preset = presets.items[i].text;
        if (!(section->input && param->scope == GB_FROM_INPUT) &&
            (param->always_named || strcmp(text, preset) != 0))
            g_string_append_printf(name, "/%s=%s", param->name, text);
    }
    return g_string_free(name, false);
}

static gb_status check_case(const planner *self, const gb_section *section,
                            const gb_values *values) {
    const gb_algorithm *algorithm = section->algorithm;
    if (section->misplaced)
        return gb_fail(GB_BAD_INPUT, "%s", section->misplaced);
    if (section->input && access(section->input, R_OK))
        return gb_refuse(section->where, "cannot read %s: %s", section->input, strerror(errno));
    gb_outline outline;
    /* A plug-in's code waits until a worker has tried it. */
    if (!section->input && !gb_described(algorithm) && !*gb_plugin_of(algorithm->name, NULL) &&
        algorithm->outline(values, &outline))
        return gb_fail(GB_BAD_INPUT, "%s%s: %s", section->where,
                       self->sets->len ? " with --set" : "", gb_error_message());
    return GB_OK;
}

/* Sections that name the same case share it. */
static gb_planned_case *case_for(planner *self, const gb_section *section, const gb_values *values,
                                 const char *name) {
    GB_EACH_IN (gb_planned_case, known, self->cases)
        if (strcmp(known->name, name) == 0 && g_strcmp0(known->input, section->input) == 0)
            return known;
    gb_planned_case added = {.algorithm = section->algorithm,
                             .params = *values,
                             .input = section->input,
                             .name = gb_intern("%s", name),
                             .suite = section->suite,
                             .skips_reference = gb_described(section->algorithm),
                             .is_check_only = true,
                             .variants = GB_ARRAY_OF(gb_planned_variant)};
    return gb_append(self->cases, &added);
}

void gb_plan_add_variant(gb_planned_case *planned, const gb_planned_variant *wanted) {
    GB_EACH_IN (const gb_planned_variant, known, planned->variants)
        if (known->variant == wanted->variant && strcmp(known->device, wanted->device) == 0 &&
            gb_same_values(&known->settings, &wanted->settings))
            return;
    gb_append(planned->variants, wanted);
}

/* Appends those that `where` leaves in. A search looks at that for itself. */
static gb_status admit(const planner *self, const gb_section *section, const gb_values *values,
                       GPtrArray *admitted) {
    bool is_described = gb_described(section->algorithm);
    GB_EACH_IN (gb_planned_variant, each, section->variants) {
        bool is_excluded = false;
        if (is_described && gb_try_variant(values, &each->settings, &is_excluded))
            return gb_failure();
        if (!is_excluded || self->choice->tunes)
            g_ptr_array_add(admitted, each);
    }
    return is_described && admitted->len ? section->algorithm->outline(values, &(gb_outline){0})
                                         : GB_OK;
}

static gb_status add_case(planner *self, const gb_section *section, const gb_combination *params) {
    const GArray *variants = section->variants;
    gb_values values = params->values;
    if (section->input)
        gb_adopt_file_type(section->algorithm->params, section->input, &values);
    g_autofree char *name = case_name(section, &values);
    const char *glob = self->choice->case_glob;
    if (glob && fnmatch(glob, name, 0) != 0 && strcmp(glob, name) != 0) {
        self->passed_over = gb_intern("%s", name);
        return GB_OK;
    }
    self->pairs += variants->len ? variants->len : 1;
    if (self->pairs > GB_LARGEST_SWEEP)
        return gb_refuse(section->where, "cases times variants grow past the limit of %d",
                         GB_LARGEST_SWEEP);
    g_autoptr(GPtrArray) admitted = g_ptr_array_new();
    if (admit(self, section, &values, admitted))
        return gb_failure();
    if (gb_described(section->algorithm) && !admitted->len) {
        self->has_excluded |= variants->len > 0;
        return GB_OK;
    }
    gb_planned_case *planned = case_for(self, section, &values, name);
    planned->is_check_only &= params->is_check_only;
    for (size_t i = 0; i < admitted->len; i++)
        gb_plan_add_variant(planned, admitted->pdata[i]);
    return check_case(self, section, &values);
}

/* Its values are checked even where the size leaves it out. */
static gb_status add_section(planner *self, const gb_algorithm *algorithm,
                             const gb_ini_section *text) {
    g_auto(gb_section) section = {0};
    if (gb_read_section(algorithm, text, self->choice, self->sets, &section))
        return gb_failure();
    if (!section.has_size[self->size] ||
        (!section.variants->len && !gb_list_allows(self->choice->variants, GB_REFERENCE_VARIANT)))
        return GB_OK;
    GB_EACH_IN (const gb_combination, params, section.cases)
        if (add_case(self, &section, params))
            return gb_failure();
    return GB_OK;
}

/* Results and workers know an algorithm by its name alone. */
static gb_status check_unique(const gb_algorithm *const *used, const gb_ini_section *text,
                              const gb_algorithm *algorithm) {
    for (; *used; used++)
        if (*used != algorithm && strcmp((*used)->name, algorithm->name) == 0)
            return gb_refuse(text->where, "this run has another algorithm or kernel called %s",
                             algorithm->name);
    return GB_OK;
}

/* It is NULL for a [variant], which has been read already. */
static gb_status find_algorithm(const planner *self, const gb_algorithm *const *algorithms,
                                const GArray *list, size_t place, const gb_algorithm **algorithm) {
    const gb_ini_section *text = (gb_ini_section *)list->data + place;
    if (gb_is_added_section(text) || !gb_section_algorithm(algorithms, text, algorithm))
        return GB_OK;
    if (gb_is_kernel_section(text))
        return gb_load_kernel(text, list->len - place, "", algorithm);
    if (!gb_is_variant_section(text))
        return self->choice->lacks_plugin ? GB_OK : gb_failure();
    bool has_kernel = place && g_str_equal(text[-1].suite, text->suite) &&
                      (gb_is_kernel_section(text - 1) || gb_is_variant_section(text - 1));
    return has_kernel ? GB_OK : gb_refuse(text->where, "a [variant] must follow its [kernel]");
}

static gb_status add_sections(planner *self, const gb_algorithm *const *given, const GArray *list) {
    const gb_ini_section *texts = (const gb_ini_section *)list->data;
    g_autoptr(GArray) extended = g_array_new(true, true, sizeof(const gb_algorithm *));
    for (; *given; given++)
        g_array_append_val(extended, *given);
    const gb_algorithm **algorithms = (const gb_algorithm **)extended->data;
    GB_EACH (text, texts, list->len)
        if (gb_is_added_section(text) && gb_add_python_variant(text, "", algorithms))
            return gb_failure();
    g_autofree const gb_algorithm **own = gb_new(list->len + 1, sizeof(const gb_algorithm *));
    g_autofree const gb_algorithm **used = gb_new(list->len + 1, sizeof(const gb_algorithm *));
    for (size_t i = 0, count = 0; i < list->len; i++) {
        if (find_algorithm(self, algorithms, list, i, &own[i]) ||
            (own[i] && check_unique(used, &texts[i], own[i])))
            return gb_failure();
        if (own[i])
            used[count++] = own[i];
    }
    if (!self->choice->lacks_plugin &&
        (gb_check_keys(used, self->sets, false) ||
         gb_check_variants(used, self->choice->variants, "--variant")))
        return gb_failure();
    for (size_t i = 0; i < list->len; i++)
        if (own[i] && add_section(self, own[i], &texts[i]))
            return gb_failure();
    return GB_OK;
}

static gb_status fail_empty(const planner *self) {
    const gb_choice *choice = self->choice;
    if (self->has_excluded)
        return gb_fail(GB_BAD_INPUT, "`where` leaves out every selected case of %s",
                       choice->suites);
    if (self->passed_over)
        return gb_fail(GB_BAD_INPUT, "--case %s matches no case at size %s; one of them is %s",
                       choice->case_glob, choice->size, self->passed_over);
    return gb_fail(GB_BAD_INPUT, "the suite %s has no case at size %s%s%s", choice->suites,
                   choice->size, choice->variants ? " for --variant " : "",
                   choice->variants ? choice->variants : "");
}

static bool has_variant(const GArray *cases, char *name, gb_variant_test *counts,
                        const void *context) {
    GB_EACH_IN (const gb_planned_case, planned, cases) {
        for (size_t j = 0; j <= planned->variants->len; j++) {
            const gb_planned_variant *each = j < planned->variants->len
                                                 ? (gb_planned_variant *)planned->variants->data + j
                                                 : gb_planned_reference(planned->algorithm);
            if (gb_names_allow((char *[]){name, NULL}, each->variant->name) &&
                (!counts || counts(each, context)))
                return true;
        }
    }
    return false;
}

char *gb_find_unused_variant(const gb_choice *choice, const GArray *cases, gb_variant_test *counts,
                             const void *context) {
    if (!choice->variants || choice->lacks_plugin)
        return NULL;
    g_auto(GStrv) names = gb_split_commas(choice->variants);
    for (char **name = names; *name; name++)
        if (!has_variant(cases, *name, counts, context))
            return g_strdup(*name);
    return NULL;
}

gb_status gb_plan(const gb_algorithm *const *algorithms, const gb_choice *choice, GArray *cases) {
    if (strchr(choice->size, ','))
        return gb_fail(GB_BAD_INPUT, "--size takes one size, not %s", choice->size);
    g_autoptr(GArray) texts = gb_new_ini_sections(), sets = GB_ARRAY_OF(gb_ini_key);
    planner self = {.choice = choice, .sets = sets, .cases = cases};
    if (gb_read_size(choice->size, "--size", &self.size) || gb_read_sets(choice->sets, sets) ||
        gb_read_suites(choice->suites, texts) || add_sections(&self, algorithms, texts))
        return gb_failure();
    if (cases->len == 0)
        return fail_empty(&self);
    g_autofree char *unused = gb_find_unused_variant(choice, cases, NULL, NULL);
    return unused ? gb_refuse("--variant", "no selected case has \"%s\" at size %s", unused,
                              choice->size)
                  : GB_OK;
}

static void clear_case(void *planned) {
    g_array_unref(((gb_planned_case *)planned)->variants);
}

GArray *gb_new_cases(void) {
    return GB_OWNING_ARRAY_OF(gb_planned_case, clear_case);
}
