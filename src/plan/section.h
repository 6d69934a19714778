/* A suite's section as typed values. Its text is split and checked here, and goes no further. */
#ifndef GB_PLAN_SECTION_H
#define GB_PLAN_SECTION_H

#include <gpubench/algorithm.h>

#include "plan/suite.h"

/* The variant's name on the reference device. */
#define GB_REFERENCE_VARIANT "reference"

/* Also the limit on a run's pairs of case and variant. */
enum { GB_LARGEST_SWEEP = 10000 };

typedef enum { GB_SMOKE, GB_DEFAULT_SIZE, GB_FULL, GB_SIZES } gb_size;

/* The values that one key gives a parameter. */
typedef struct {
    GArray *values; /* gb_value; empty if no key names the parameter */
    const char *where;
    size_t timed; /* the values from this place on are only checked */
} gb_sweep_axis;

/* Every combination of the values of a table's parameters. */
typedef struct {
    gb_values presets;
    gb_sweep_axis axes[GB_MAX_VALUES]; /* in the table's order */
    size_t count;
} gb_sweep;

/* The table's last parameter changes fastest. */
gb_values gb_sweep_at(const gb_sweep *sweep, size_t place);
bool gb_is_only_checked(const gb_sweep *sweep, size_t place);

typedef struct {
    const gb_variant *variant;
    gb_sweep settings;
    double gate_threshold; /* per cent, or NaN */
} gb_variant_sweep;

/* It points into the text that it was read from. */
typedef struct {
    const gb_algorithm *algorithm;
    const char *suite, *where;
    bool has_size[GB_SIZES];
    char *input; /* NULL when it is generated */
    gb_sweep params;
    GArray *variants; /* gb_variant_sweep, of those that it selects */
} gb_section;

/* What the options change in every section. */
typedef struct {
    GArray *sets;      /* gb_ini_key */
    const char *input; /* its one case replaces the section's own; may be NULL */
    bool lacks_plugin; /* then an unknown name may be that plug-in's, and is passed over */
    bool tunes;        /* then a kernel's defines are left for the search */
} gb_overrides;

/* Free the section after a failure too. */
gb_status gb_read_section(const gb_algorithm *algorithm, const gb_ini_section *text,
                          const gb_overrides *overrides, gb_section *section);
void gb_section_free(gb_section *section);

/* The rest suggest the nearest name for a misspelt one. Their algorithms end with NULL. */

/* From the key `algorithm`, or else the first word of the title. */
gb_status gb_section_algorithm(const gb_algorithm *const *algorithms, const gb_ini_section *text,
                               const gb_algorithm **algorithm);

/* Each gb_ini_key is a parameter or setting of one of the algorithms, or one that sections have. */
gb_status gb_check_keys(const gb_algorithm *const *algorithms, const GArray *keys, bool in_section);

/* The names end with NULL, or are NULL. */
gb_status gb_check_variants(const gb_algorithm *const *algorithms, char *const *names,
                            const char *where);

/* That a key's values suit the parameter. */
gb_status gb_check_list(const gb_param *param, const gb_ini_key *key);

gb_status gb_read_size(const char *name, const char *where, gb_size *size);

#endif
