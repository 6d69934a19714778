#include "plan/plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/params.h"
#include "base/text.h"
#include "io/read.h"
#include "plan/plugins.h"

typedef struct {
    const gb_choice *choice;
    gb_size size;
    char **variants; /* NULL for all */
    gb_overrides overrides;
    gb_list *cases;
    size_t pairs;          /* of case and variant so far */
    char passed_over[256]; /* a case that the glob left out, as an example for the user */
} planner;

/* One that follows the variant is checked against itself by its bounds, and not bit for bit. */
const gb_planned_variant *gb_planned_reference(const gb_algorithm *algorithm) {
    static const gb_variant plain = {.name = GB_REFERENCE_VARIANT, .promise = GB_EXACT},
                            following = {.name = GB_REFERENCE_VARIANT, .promise = GB_REPRODUCIBLE};
    static const gb_planned_variant planned[] = {{.variant = &plain, .gate_threshold = NAN},
                                                 {.variant = &following, .gate_threshold = NAN}};
    return &planned[algorithm->reference->follow != NULL];
}

const char *gb_promise_name(gb_promise promise) {
    static const char *const names[] = {
        [GB_EXACT] = "exact", [GB_REPRODUCIBLE] = "reproducible", [GB_TOLERANCE] = "tolerance"};
    return names[promise];
}

bool gb_param_applies(const gb_param *param, bool has_file) {
    return param->scope != (has_file ? GB_GENERATED_ONLY : GB_FILE_ONLY);
}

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
    if (section->input)
        g_string_append_printf(name, "/input=%s", basename(section->input));
    for (int i = 0; i < values->count; i++) {
        const gb_param *param = &section->algorithm->params[i];
        const char *text = values->items[i].text, *preset = section->params.presets.items[i].text;
        if (!(section->input && param->scope == GB_FROM_INPUT) &&
            (param->always_named || strcmp(text, preset) != 0))
            g_string_append_printf(name, "/%s=%s", param->name, text);
    }
    return g_string_free(name, false);
}

static gb_status check_case(const planner *self, const gb_section *section,
                            const gb_values *values) {
    const gb_algorithm *algorithm = section->algorithm;
    for (int i = 0; i < values->count; i++)
        if (values->items[i].given && !gb_param_applies(&algorithm->params[i], section->input))
            return gb_fail(GB_BAD_INPUT, "%s: %s applies only to %s", section->params.axes[i].where,
                           algorithm->params[i].name,
                           section->input ? "generated input" : "an input file");
    if (section->input && access(section->input, R_OK))
        return gb_fail(GB_BAD_INPUT, "%s: cannot read %s: %s", section->where, section->input,
                       strerror(errno));
    gb_outline outline;
    /* A plug-in's code waits until a worker has tried it. */
    if (!section->input && !*gb_plugin_of(algorithm->name, NULL) &&
        algorithm->outline(values, &outline))
        return gb_fail(GB_BAD_INPUT, "%s%s: %s", section->where,
                       self->overrides.sets.count ? " with --set" : "", gb_error_message());
    return GB_OK;
}

/* Sections that name the same case share it. */
static gb_planned_case *case_for(planner *self, const gb_section *section, const gb_values *values,
                                 const char *name) {
    gb_planned_case *cases = self->cases->items;
    for (size_t i = 0; i < self->cases->count; i++)
        if (strcmp(cases[i].name, name) == 0 && g_strcmp0(cases[i].input, section->input) == 0)
            return &cases[i];
    gb_planned_case added = {.algorithm = section->algorithm,
                             .params = *values,
                             .input = g_strdup(section->input),
                             .name = g_strdup(name),
                             .suite = g_strdup(section->suite),
                             .variants = {.item_size = sizeof(gb_planned_variant)}};
    return gb_list_add(self->cases, &added);
}

void gb_plan_add_variant(gb_planned_case *planned, const gb_planned_variant *wanted) {
    const gb_planned_variant *known = planned->variants.items;
    for (size_t i = 0; i < planned->variants.count; i++)
        if (known[i].variant == wanted->variant && strcmp(known[i].device, wanted->device) == 0 &&
            gb_same_values(&known[i].settings, &wanted->settings))
            return;
    gb_list_add(&planned->variants, wanted);
}

static gb_status add_case(planner *self, const gb_section *section, gb_values values,
                          const gb_list *variants) {
    if (section->input)
        gb_adopt_file_type(section->algorithm->params, section->input, &values);
    g_autofree char *name = case_name(section, &values);
    const char *glob = self->choice->case_glob;
    if (glob && fnmatch(glob, name, 0) != 0 && strcmp(glob, name) != 0) {
        gb_copy_text(self->passed_over, sizeof self->passed_over, name);
        return GB_OK;
    }
    gb_planned_case *planned = case_for(self, section, &values, name);
    self->pairs += variants->count ? variants->count : 1;
    if (self->pairs > GB_LARGEST_SWEEP)
        return gb_fail(GB_BAD_INPUT, "%s: cases times variants grow past the limit of %d",
                       section->where, GB_LARGEST_SWEEP);
    for (size_t i = 0; i < variants->count; i++)
        gb_plan_add_variant(planned, (const gb_planned_variant *)variants->items + i);
    return check_case(self, section, &values);
}

/* A variant's settings multiply that variant alone. */
static gb_list variants_of(const planner *self, const gb_section *section) {
    gb_list variants = {.item_size = sizeof(gb_planned_variant)};
    for (size_t i = 0; i < section->variants.count; i++) {
        const gb_variant_sweep *swept = (gb_variant_sweep *)section->variants.items + i;
        if (!gb_names_allow(self->variants, swept->variant->name))
            continue;
        gb_planned_variant planned = {.variant = swept->variant,
                                      .gate_threshold = section->gate_threshold};
        for (size_t j = 0; j < swept->settings.count; j++) {
            planned.settings = gb_sweep_at(&swept->settings, j);
            gb_list_add(&variants, &planned);
        }
    }
    return variants;
}

static gb_status add_cases(planner *self, const gb_section *section) {
    gb_list variants = variants_of(self, section);
    gb_status status = GB_OK;
    if (variants.count || gb_names_allow(self->variants, GB_REFERENCE_VARIANT))
        for (size_t i = 0; i < section->params.count && !status; i++)
            status = add_case(self, section, gb_sweep_at(&section->params, i), &variants);
    gb_list_free(&variants);
    return status;
}

/* Its values are checked even where the size leaves it out. */
static gb_status add_section(planner *self, const gb_algorithm *algorithm,
                             const gb_ini_section *text) {
    gb_section section;
    gb_status status = gb_read_section(algorithm, text, &self->overrides, &section);
    if (!status && section.has_size[self->size])
        status = add_cases(self, &section);
    gb_section_free(&section);
    return status;
}

static gb_status add_sections(planner *self, const gb_algorithm *const *algorithms,
                              const gb_list *list) {
    const gb_ini_section *texts = list->items;
    g_autofree const gb_algorithm **used = gb_new(list->count + 1, sizeof(const gb_algorithm *));
    bool knows_all = !self->overrides.lacks_plugin;
    for (size_t i = 0; i < list->count; i++)
        if (gb_section_algorithm(algorithms, &texts[i], &used[i]) && knows_all)
            return gb_failure();
    if (knows_all && (gb_check_keys(used, &self->overrides.sets, false) ||
                      gb_check_variants(used, self->variants, "--variant")))
        return gb_failure();
    for (size_t i = 0; i < list->count; i++)
        if (used[i] && add_section(self, used[i], &texts[i]))
            return gb_failure();
    return GB_OK;
}

static gb_status fail_empty(const planner *self) {
    const gb_choice *choice = self->choice;
    if (*self->passed_over)
        return gb_fail(GB_BAD_INPUT, "--case %s matches no case at size %s; one of them is %s",
                       choice->case_glob, choice->size, self->passed_over);
    return gb_fail(GB_BAD_INPUT, "the suite %s has no case at size %s%s%s", choice->suites,
                   choice->size, choice->variants ? " for --variant " : "",
                   choice->variants ? choice->variants : "");
}

static bool has_variant(const gb_list *cases, char *name, gb_variant_test *counts,
                        const void *context) {
    for (size_t i = 0; i < cases->count; i++) {
        const gb_planned_case *planned = (gb_planned_case *)cases->items + i;
        for (size_t j = 0; j <= planned->variants.count; j++) {
            const gb_planned_variant *each = j < planned->variants.count
                                                 ? (gb_planned_variant *)planned->variants.items + j
                                                 : gb_planned_reference(planned->algorithm);
            if (gb_names_allow((char *[]){name, NULL}, each->variant->name) &&
                (!counts || counts(each, context)))
                return true;
        }
    }
    return false;
}

char *gb_find_unused_variant(const gb_choice *choice, const gb_list *cases, gb_variant_test *counts,
                             const void *context) {
    if (!choice->variants || choice->lacks_plugin)
        return NULL;
    g_auto(GStrv) names = gb_split_commas(choice->variants);
    for (char **name = names; *name; name++)
        if (!has_variant(cases, *name, counts, context))
            return g_strdup(*name);
    return NULL;
}

static gb_status check_variants_have_cases(const planner *self) {
    g_autofree char *unused = gb_find_unused_variant(self->choice, self->cases, NULL, NULL);
    return unused ? gb_fail(GB_BAD_INPUT, "--variant: no selected case has \"%s\" at size %s",
                            unused, self->choice->size)
                  : GB_OK;
}

gb_status gb_plan(const gb_algorithm *const *algorithms, const gb_choice *choice, gb_list *cases) {
    if (strchr(choice->size, ','))
        return gb_fail(GB_BAD_INPUT, "--size takes one size, not %s", choice->size);
    g_auto(GStrv) variants = choice->variants ? gb_split_commas(choice->variants) : NULL;
    planner self = {.choice = choice,
                    .variants = variants,
                    .overrides = {.sets = {.item_size = sizeof(gb_ini_key)},
                                  .input = choice->input,
                                  .lacks_plugin = choice->lacks_plugin},
                    .cases = cases};
    gb_list texts = {.item_size = sizeof(gb_ini_section)};
    gb_status status = GB_OK;
    if (gb_read_size(choice->size, "--size", &self.size) ||
        gb_read_sets(choice->sets, &self.overrides.sets) ||
        gb_read_suites(choice->suites, &texts) || add_sections(&self, algorithms, &texts))
        status = gb_failure();
    else
        status = cases->count ? check_variants_have_cases(&self) : fail_empty(&self);
    gb_free_ini_sections(&texts);
    gb_free_ini_keys(&self.overrides.sets);
    return status;
}

void gb_plan_free(gb_list *cases) {
    for (size_t i = 0; i < cases->count; i++) {
        gb_planned_case *planned = (gb_planned_case *)cases->items + i;
        g_free(planned->input);
        g_free(planned->name);
        g_free(planned->suite);
        gb_list_free(&planned->variants);
    }
    gb_list_free(cases);
}
