/* Parameters and settings on their way to and from the database. */
#ifndef GB_PLAN_SETTINGS_H
#define GB_PLAN_SETTINGS_H

#include "plan/plan.h"

/* JSON objects, which the caller frees: of a case's parameters, and of the settings that differ
 * from their presets. */
char *gb_parameters_json(const gb_planned_case *planned, const gb_values *values);
char *gb_settings_json(const gb_planned_variant *planned);

/* The presets, with a stored JSON object's values. GB_UNSUPPORTED if the table has no room for one.
 * With a file, those that it brings are left out. */
gb_status gb_read_stored_values(const gb_param *table, const char *json, bool has_file,
                                gb_values *values);

/* The planned settings, with those of the tuned ones that are not at their presets. In these two,
 * tuned may be NULL. */
gb_values gb_settings_with(const gb_planned_variant *planned, const gb_values *tuned);

/* Both give a JSON object, which the caller frees, or NULL in place of an empty one. */
char *gb_tuned_json(const gb_variant *variant, const gb_values *tuned);
char *gb_launch_shape_json(const gb_variant *variant, const gb_values *settings,
                           const gb_used_settings *used);

/* Whether the setting at this place of the table can be tuned, and had an effect. */
bool gb_shapes_launch(const gb_variant *variant, int place, const gb_used_settings *used);

#endif
