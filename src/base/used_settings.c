#include "base/used_settings.h"

#include "base/params.h"

static gb_used_settings used;

void gb_setting_used(const gb_setup *setup, const char *name, int64_t value) {
    int place = gb_place_of(setup->settings, name);
    used.is_named[place] = true;
    used.values[place] = value;
}

gb_used_settings gb_settings_used(void) {
    return used;
}
