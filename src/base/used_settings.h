/* What gb_setting_used has been told. A worker opens one variant, so the process keeps this. */
#ifndef GB_BASE_USED_SETTINGS_H
#define GB_BASE_USED_SETTINGS_H

#include <gpubench/algorithm.h>

/* By the setting's place in its table. */
typedef struct {
    bool is_named[GB_MAX_VALUES];
    int64_t values[GB_MAX_VALUES];
} gb_used_settings;

gb_used_settings gb_settings_used(void);

#endif
