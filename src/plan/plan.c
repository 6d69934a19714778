#include "plan/plan.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/params.h"
#include "base/text.h"
#include "io/file_params.h"
#include "plan/plugins.h"
#include "plan/sweep.h"
#include "plan/vocabulary.h"

typedef struct {
    const gb_choice *choice;
    gb_list sets; /* gb_entry */
    gb_list *cases;
    size_t pairs;          /* of case and variant so far */
    char passed_over[256]; /* a case that the glob left out, as an example for the user */
} planner;

/* One section, or the file that replaces them all. */
typedef struct {
    const gb_algorithm *algorithm;
    const gb_list *entries;
    const char *suite, *where, *input, *variants;
    char gate_threshold[32];
} origin;

/* One that follows the variant is checked against itself by its bounds, and not bit for bit. */
const gb_planned_variant *gb_planned_reference(const gb_algorithm *algorithm) {
    static const gb_variant plain = {.name = GB_REFERENCE_VARIANT, .promise = GB_EXACT},
                            following = {.name = GB_REFERENCE_VARIANT, .promise = GB_REPRODUCIBLE};
    static const gb_planned_variant planned[] = {{.variant = &plain}, {.variant = &following}};
    return &planned[algorithm->reference->follow != NULL];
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
static char *case_name(const origin *from, const gb_values *values) {
    char name[2048] = "";
    gb_append_text(name, sizeof name, "%s", from->algorithm->name);
    if (from->input)
        gb_append_text(name, sizeof name, "/input=%s", basename(from->input));
    gb_values presets = gb_preset_values(from->algorithm->params);
    for (int i = 0; i < values->count; i++) {
        const gb_param *param = &from->algorithm->params[i];
        if (!(from->input && param->scope == GB_FROM_INPUT) &&
            (param->always_named || strcmp(values->items[i].text, presets.items[i].text) != 0))
            gb_append_text(name, sizeof name, "/%s=%s", param->name, values->items[i].text);
    }
    return gb_format("%s", name);
}

static gb_status check_case(const planner *self, const origin *from, const gb_values *values) {
    for (int i = 0; i < values->count; i++) {
        const gb_param *param = &from->algorithm->params[i];
        if (values->items[i].given && !gb_param_applies(param, from->input)) {
            const gb_entry *entry = gb_entry_named(&self->sets, param->name);
            return gb_fail(GB_BAD_INPUT, "%s: %s applies only to %s",
                           (entry ? entry : gb_entry_named(from->entries, param->name))->where,
                           param->name, from->input ? "generated input" : "an input file");
        }
    }
    if (from->input)
        return access(from->input, R_OK) == 0 ? GB_OK
                                              : gb_fail(GB_BAD_INPUT, "%s: cannot read %s: %s",
                                                        from->where, from->input, strerror(errno));
    gb_outline outline;
    /* A plug-in's code waits until a worker has tried it. */
    if (!*gb_plugin_of(from->algorithm->name, NULL) && from->algorithm->outline(values, &outline))
        return gb_fail(GB_BAD_INPUT, "%s%s: %s", from->where, self->sets.count ? " with --set" : "",
                       gb_error_message());
    return GB_OK;
}

/* Sections that name the same case share it. Takes the name. */
static gb_planned_case *case_for(planner *self, const origin *from, const gb_values *values,
                                 char *name) {
    gb_planned_case *cases = self->cases->items;
    for (size_t i = 0; i < self->cases->count; i++) {
        if (strcmp(cases[i].name, name) == 0 &&
            (!from->input || strcmp(cases[i].input, from->input) == 0)) {
            free(name);
            return &cases[i];
        }
    }
    gb_planned_case added = {.algorithm = from->algorithm,
                             .params = *values,
                             .input = from->input ? gb_format("%s", from->input) : NULL,
                             .name = name,
                             .suite = gb_format("%s", from->suite),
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

static gb_status add_case(planner *self, const origin *from, const gb_values *values,
                          const gb_list *variants) {
    char *name = case_name(from, values);
    if (self->choice->case_glob && fnmatch(self->choice->case_glob, name, 0) != 0 &&
        strcmp(self->choice->case_glob, name) != 0) {
        gb_copy_text(self->passed_over, sizeof self->passed_over, name);
        free(name);
        return GB_OK;
    }
    gb_planned_case *planned = case_for(self, from, values, name);
    self->pairs += variants->count ? variants->count : 1;
    if (self->pairs > GB_LARGEST_SWEEP)
        return gb_fail(GB_BAD_INPUT, "%s: cases times variants grow past the limit of %d",
                       from->where, GB_LARGEST_SWEEP);
    for (size_t i = 0; i < variants->count; i++)
        gb_plan_add_variant(planned, (const gb_planned_variant *)variants->items + i);
    return check_case(self, from, values);
}

/* A variant's settings multiply that variant alone. Without a list, they are only checked. */
static gb_status sweep_variants(const planner *self, const origin *from, gb_list *variants) {
    gb_status status = GB_OK;
    for (const gb_variant *variant = from->algorithm->variants; variant->name && !status;
         variant++) {
        gb_list settings = {.item_size = sizeof(gb_values)};
        bool is_wanted = variants && gb_list_allows(from->variants, variant->name) &&
                         gb_list_allows(self->choice->variants, variant->name);
        status =
            gb_sweep(variant->settings, from->entries, &self->sets, is_wanted ? &settings : NULL);
        for (size_t i = 0; i < settings.count; i++) {
            gb_planned_variant planned = {.variant = variant,
                                          .settings = ((gb_values *)settings.items)[i]};
            memcpy(planned.gate_threshold, from->gate_threshold, sizeof from->gate_threshold);
            gb_list_add(variants, &planned);
        }
        gb_list_free(&settings);
    }
    return status;
}

/* Values are checked even where the size leaves the section out. */
static gb_status add_cases(planner *self, const origin *from, bool is_selected) {
    gb_list combinations = {.item_size = sizeof(gb_values)};
    gb_list variants = {.item_size = sizeof(gb_planned_variant)};
    gb_status status = sweep_variants(self, from, is_selected ? &variants : NULL);
    is_selected &= variants.count || gb_list_allows(self->choice->variants, GB_REFERENCE_VARIANT);
    if (!status)
        status = gb_sweep(from->algorithm->params, from->entries, &self->sets,
                          is_selected ? &combinations : NULL);
    for (size_t i = 0; i < combinations.count && !status; i++) {
        gb_values *values = (gb_values *)combinations.items + i;
        if (from->input)
            gb_adopt_file_type(from->algorithm->params, from->input, values);
        status = add_case(self, from, values, &variants);
    }
    gb_list_free(&variants);
    gb_list_free(&combinations);
    return status;
}

static gb_status read_threshold(origin *from) {
    const gb_entry *entry = gb_entry_named(from->entries, "gate_threshold");
    double percent = 0;
    if (!entry)
        return GB_OK;
    if (gb_read_percent(entry->key, entry->value, &percent))
        return gb_fail(GB_BAD_INPUT, "%s: %s", entry->where, gb_error_message());
    gb_append_text(from->gate_threshold, sizeof from->gate_threshold, "%.9g", percent);
    return GB_OK;
}

static gb_status add_section(planner *self, const gb_algorithm *algorithm,
                             const gb_section *section) {
    const gb_algorithm *const only[] = {algorithm, NULL};
    const gb_entry *size = gb_entry_named(&section->entries, "size");
    const gb_entry *variants = gb_entry_named(&section->entries, "variant");
    const gb_entry *input = gb_entry_named(&section->entries, "input");
    bool knows_all = !self->choice->lacks_plugin;
    if ((knows_all && gb_check_keys(only, &section->entries, true)) ||
        (size && gb_check_sizes(size->value, size->where)) ||
        (knows_all && variants && gb_check_variants(only, variants->value, variants->where)))
        return gb_failure();
    if (self->choice->input) {
        static const gb_list none = {0};
        return add_cases(
            self,
            &(origin){algorithm, &none, section->suite, "--input", self->choice->input, NULL, ""},
            true);
    }
    char *path = !input                 ? NULL
                 : *input->value == '/' ? gb_format("%s", input->value)
                                        : gb_format("%s/%s", section->folder, input->value);
    origin from = {algorithm,
                   &section->entries,
                   section->suite,
                   input ? input->where : section->where,
                   path,
                   variants ? variants->value : NULL,
                   ""};
    gb_status status = read_threshold(&from);
    if (!status)
        status = add_cases(self, &from, !size || gb_list_allows(size->value, self->choice->size));
    free(path);
    return status;
}

/* The last --set of a key wins, and lookups take the first. */
static gb_status read_sets(const char *const *sets, gb_list *entries) {
    size_t count = 0;
    while (sets && sets[count])
        count++;
    while (count--) {
        const char *equals = strchr(sets[count], '=');
        if (!equals)
            return gb_fail(GB_BAD_INPUT, "--set %s: expected KEY=VALUE", sets[count]);
        char *key = gb_format("%.*s", (int)strcspn(sets[count], " ="), sets[count]);
        gb_entries_add(entries, key, equals + 1, "--set");
        free(key);
    }
    return GB_OK;
}

static gb_status read_suites(const char *list, gb_list *sections) {
    /* A file's own name may hold a comma. */
    if (access(list, F_OK) == 0)
        return gb_suite_read(list, sections);
    gb_list names = gb_split_commas(list);
    gb_status status = GB_OK;
    for (size_t i = 0; i < names.count && !status; i++)
        status = gb_suite_read(((char **)names.items)[i], sections);
    gb_free_texts(&names);
    return status;
}

static gb_status add_sections(planner *self, const gb_algorithm *const *algorithms,
                              const gb_list *list) {
    const gb_section *sections = list->items;
    const gb_algorithm **used = gb_new(list->count + 1, sizeof(const gb_algorithm *));
    gb_status status = GB_OK;
    for (size_t i = 0; i < list->count && !status; i++)
        if (gb_section_algorithm(algorithms, &sections[i], &used[i]) && !self->choice->lacks_plugin)
            status = gb_failure();
    if (!status && !self->choice->lacks_plugin &&
        (gb_check_keys(used, &self->sets, false) ||
         gb_check_variants(used, self->choice->variants, "--variant")))
        status = gb_failure();
    for (size_t i = 0; i < list->count && !status; i++)
        status = used[i] ? add_section(self, used[i], &sections[i]) : GB_OK;
    free(used);
    return status;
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

static bool has_variant(const gb_planned_case *planned, const char *name, gb_variant_test *counts,
                        const void *context) {
    for (size_t i = 0; i <= planned->variants.count; i++) {
        const gb_planned_variant *each = i < planned->variants.count
                                             ? (gb_planned_variant *)planned->variants.items + i
                                             : gb_planned_reference(planned->algorithm);
        if (gb_list_allows(name, each->variant->name) && (!counts || counts(each, context)))
            return true;
    }
    return false;
}

char *gb_find_unused_variant(const gb_choice *choice, const gb_list *cases, gb_variant_test *counts,
                             const void *context) {
    if (!choice->variants || choice->lacks_plugin)
        return NULL;
    gb_list names = gb_split_commas(choice->variants);
    char *unused = NULL;
    for (size_t i = 0; i < names.count && !unused; i++) {
        const char *name = ((char **)names.items)[i];
        bool is_used = false;
        for (size_t j = 0; j < cases->count && !is_used; j++)
            is_used = has_variant((gb_planned_case *)cases->items + j, name, counts, context);
        unused = is_used ? NULL : gb_format("%s", name);
    }
    gb_free_texts(&names);
    return unused;
}

static gb_status check_variants_have_cases(const planner *self) {
    char *unused = gb_find_unused_variant(self->choice, self->cases, NULL, NULL);
    gb_status status =
        unused ? gb_fail(GB_BAD_INPUT, "--variant: no selected case has \"%s\" at size %s", unused,
                         self->choice->size)
               : GB_OK;
    free(unused);
    return status;
}

gb_status gb_plan(const gb_algorithm *const *algorithms, const gb_choice *choice, gb_list *cases) {
    planner self = {.choice = choice, .sets = {.item_size = sizeof(gb_entry)}, .cases = cases};
    gb_list sections = {.item_size = sizeof(gb_section)};
    gb_status status = GB_OK;
    if (strchr(choice->size, ','))
        status = gb_fail(GB_BAD_INPUT, "--size takes one size, not %s", choice->size);
    else if (gb_check_sizes(choice->size, "--size") || read_sets(choice->sets, &self.sets) ||
             read_suites(choice->suites, &sections) || add_sections(&self, algorithms, &sections))
        status = gb_failure();
    else
        status = cases->count ? check_variants_have_cases(&self) : fail_empty(&self);
    gb_sections_free(&sections);
    gb_entries_free(&self.sets);
    return status;
}

void gb_plan_free(gb_list *cases) {
    for (size_t i = 0; i < cases->count; i++) {
        gb_planned_case *planned = (gb_planned_case *)cases->items + i;
        free(planned->input);
        free(planned->name);
        free(planned->suite);
        gb_list_free(&planned->variants);
    }
    gb_list_free(cases);
}
