/* Parameters and settings for tests that call an algorithm directly. */
#ifndef GB_TEST_VALUES_H
#define GB_TEST_VALUES_H

#include <gpubench/params.h>

/* The presets, changed by text such as "n=10 d=3". */
gb_values values_from(const gb_param *table, const char *text);

#endif
