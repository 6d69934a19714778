/* From what the user selected to a list of cases, each with the variants to measure. */
#ifndef GB_PLAN_PLAN_H
#define GB_PLAN_PLAN_H

#include "base/digest.h"
#include "format/format.h"
#include "plan/section.h"

typedef struct {
    const gb_algorithm *algorithm;
    gb_values params;
    const char *input; /* NULL when it is generated */
    const char *name;
    const char *suite; /* the first that names it, or NULL */
    GArray *variants;  /* gb_planned_variant; empty when only the reference was asked for */
    bool skips_reference;
    bool skips_derived;     /* a kernel's answers, where nothing is to run */
    bool is_check_only;     /* in a run that times the others */
    gb_digest input_digest; /* if set, nothing runs on another input */
} gb_planned_case;

/* Appends gb_planned_case. The algorithms end with NULL. */
gb_status gb_plan(const gb_algorithm *const *algorithms, const gb_choice *choice, GArray *cases);
GArray *gb_new_cases(void); /* an empty array that owns them */

/* Whether a planned variant counts; it gets the context that was passed with it. */
typedef bool gb_variant_test(const gb_planned_variant *planned, const void *context);

/* The first name in --variant that no case has in a form that passes the test, which may be NULL;
 * or NULL. The caller frees it. */
char *gb_find_unused_variant(const gb_choice *choice, const GArray *cases, gb_variant_test *counts,
                             const void *context);

/* Unless the case has it already. */
void gb_plan_add_variant(gb_planned_case *planned, const gb_planned_variant *wanted);

bool gb_same_values(const gb_values *a, const gb_values *b);

extern const char *const gb_promise_names[GB_TOLERANCE + 1];

/* The reference as a variant, which alone runs on the reference device. */
const gb_planned_variant *gb_planned_reference(const gb_algorithm *algorithm);

/* ---- What a choice selects, as tables: listing.c ---- */

typedef enum { GB_LIST_CASES, GB_LIST_VARIANTS, GB_LIST_PARAMETERS } gb_listing;

/* The choice may name no suite. Free the table after a failure too. */
gb_status gb_describe_choice(const gb_algorithm *const *algorithms, const gb_choice *choice,
                             gb_listing listing, gb_table *table);

/* ---- Parameters and settings, to and from the database: settings.c ---- */

/* JSON objects: of a case's parameters, which the caller frees, and of the settings that differ
 * from their presets. */
char *gb_parameters_json(const gb_planned_case *planned, const gb_values *values);
const char *gb_settings_json(const gb_planned_variant *planned);

/* The presets, with a stored JSON object's values. GB_UNSUPPORTED if the table has no room for one.
 * With a file, those that it brings are left out. */
gb_status gb_read_stored_values(const gb_param *table, const char *json, bool has_file,
                                gb_values *values);

/* The planned settings, with those of the tuned ones that are not at their presets. In these two,
 * tuned may be NULL. */
gb_values gb_settings_with(const gb_planned_variant *planned, const gb_values *tuned);

/* Both give a JSON object, or NULL in place of an empty one. */
const char *gb_tuned_json(const gb_variant *variant, const gb_values *tuned);
const char *gb_launch_shape_json(const gb_variant *variant, const gb_values *settings,
                                 const gb_used_settings *used);

/* Whether the setting at this place of the table can be tuned, and had an effect. */
bool gb_shapes_launch(const gb_variant *variant, int place, const gb_used_settings *used);

/* ---- Loading plug-ins: plugins.c ---- */

/* Replaces *algorithms by a list that also has what the files add. Both lists end with NULL, and
 * paths may be NULL. */
gb_status gb_load_plugins(const char *const *paths, const gb_algorithm *const **algorithms);

/* As gb_read_kernel. The suite then counts as that algorithm's plug-in, and its origin as the path.
 */
gb_status gb_load_kernel(const gb_ini_section *texts, size_t count, const char *root,
                         const gb_algorithm **algorithm);

/* Replaces an added section's algorithm in the list by one that has its variant too. The suite
 * counts as that variant's plug-in. */
gb_status gb_add_python_variant(const gb_ini_section *text, const char *root,
                                const gb_algorithm **algorithms);

/* Loads a suite from under a root, and gives its kernel of that name, or the algorithm with what it
 * adds, or NULL. */
gb_status gb_load_stored_kernel(const char *root, const char *suite, const char *name,
                                const gb_algorithm **algorithm);

/* False if one stays in memory with its static variables, or a library that it brought does. */
bool gb_unload_plugins(void);

/* The file that added this variant, or this algorithm when variant is NULL; "" for a built-in one.
 * A worker loads no other, so that one library's threads cannot disturb another's time. */
const char *gb_plugin_of(const char *algorithm, const char *variant);

bool gb_has_plugins(void);

/* Of the code that the algorithm's reference can be in. It is empty for a built-in one. */
gb_digest gb_plugin_digest(const char *algorithm);

#endif
