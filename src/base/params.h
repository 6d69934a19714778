/* Turning what users write into checked values. */
#ifndef GB_BASE_PARAMS_H
#define GB_BASE_PARAMS_H

#include <gpubench/algorithm.h>
#include <gpubench/params.h>
#include <gpubench/status.h>

/* A table may be NULL in all of these. */
const gb_param *gb_param_named(const gb_param *table, const char *name);

/* Every parameter at its preset, in the table's order. */
gb_values gb_preset_values(const gb_param *table);

/* The name's place in the values and in their table. It aborts as gb_text does. */
int gb_place_of(const gb_values *values, const char *name);

/* Until it is called with NULL, each value that is looked up sets the bit of its place there. */
void gb_watch_params(uint32_t *places);

/* Checks text against the parameter's kind and limits, and stores it in its one spelling. */
gb_status gb_assign(gb_values *values, const gb_param *param, const char *text);

/* "2" or "2%", from 0 to 1000. NULL leaves the value alone. */
gb_status gb_read_percent(const char *name, const char *text, double *percent);

/* Both leave the value alone when the option was not given. */
gb_status gb_read_seconds(const char *option, const char *text, double *value);
gb_status gb_read_count(const char *option, const char *text, int least, int most, int *value);

/* What gb_setting_used has been told. A worker has one variant open at a time. It
 * goes by the setting's place in its table. */
typedef struct {
    bool is_named[GB_MAX_VALUES];
    int64_t values[GB_MAX_VALUES];
} gb_used_settings;

gb_used_settings gb_settings_used(void);
void gb_forget_settings_used(void);

#endif
