/* Suite files: first as they are written, and then as typed values. */
#ifndef GB_PLAN_SECTION_H
#define GB_PLAN_SECTION_H

#include <string.h>

#include "base/params.h"
#include "base/status.h"
#include "base/text.h"

/* ---- As written: suite.c ---- */

/* The texts of these two last as long as the process. */
typedef struct {
    const char *name, *text;
    const char *where; /* "FILE:LINE", or the option that gave it */
} gb_ini_key;

typedef struct {
    const char *suite; /* a shipped one's name, or the file */
    const char *where;
    const char *word, *name; /* the first word of its title, and the rest */
    const char *folder;      /* that relative paths start from */
    GArray *keys;            /* gb_ini_key */
} gb_ini_section;

/* Appends the gb_ini_section of a comma list of files, shipped suites and "all" of those. */
gb_status gb_read_suites(const char *list, GArray *sections);
GArray *gb_new_ini_sections(void); /* an empty array that owns them */

/* Their names, which end with NULL. The caller frees the list alone. */
const char **gb_shipped_suites(void);

/* Appends a gb_ini_key for each KEY=VALUE of --set, the last first. The sets may be NULL. */
gb_status gb_read_sets(const char *const *sets, GArray *keys);

/* The first of that name in any letter case, or NULL. Case counts after a dot, where a name is
 * the user's. */
const gb_ini_key *gb_ini_key_named(const GArray *keys, const char *name);

/* ---- section.c ---- */

/* A suite's section as typed values. Its text is split and checked here, and goes no further. */

/* The variant's name on the reference device. */
#define GB_REFERENCE_VARIANT "reference"

/* Also the limit on a run's pairs of case and variant. */
enum { GB_LARGEST_SWEEP = 10000 };

typedef enum { GB_SMOKE, GB_DEFAULT_SIZE, GB_FULL, GB_SIZES } gb_size;

/* As the options give it. All but suites and size may be NULL. */
typedef struct {
    const char *suites, *variants; /* comma lists */
    const char *case_glob;
    const char *const *sets; /* KEY=VALUE, ending with NULL */
    const char *input;
    const char *size;
    bool lacks_plugin; /* then an unknown name may be that plug-in's, and is passed over */
    bool tunes;        /* then a kernel's defines are left for the search */
} gb_choice;

typedef struct {
    const gb_variant *variant;
    gb_values settings;
    double gate_threshold; /* per cent; NaN unless the suite sets one */
    char device[24];       /* the only one that it runs on; empty for all */
} gb_planned_variant;

/* One value for each parameter of a table. */
typedef struct {
    gb_values values;
    bool is_check_only;
} gb_combination;

typedef struct {
    const gb_algorithm *algorithm;
    const char *suite, *where;
    bool has_size[GB_SIZES];
    const char *input;     /* NULL when it is generated */
    const char *misplaced; /* the complaint about a key that does not go with that, or NULL */
    GArray *cases;         /* gb_combination; the table's last parameter changes fastest */
    GArray *variants;      /* gb_planned_variant, of those that it and the choice select */
} gb_section;

/* The sets are the choice's, as gb_ini_key. Free the section after a failure too. */
gb_status gb_read_section(const gb_algorithm *algorithm, const gb_ini_section *text,
                          const gb_choice *choice, const GArray *sets, gb_section *section);
void gb_section_free(gb_section *section);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gb_section, gb_section_free)

/* Whether a parameter is part of a case that has, or lacks, an input file. */
static inline bool gb_param_applies(const gb_param *param, bool has_file) {
    return param->scope != (has_file ? GB_GENERATED_ONLY : GB_FILE_ONLY);
}

/* The rest suggest the nearest name for a misspelt one. Their algorithms end with NULL. */

/* From the key `algorithm`, or else the first word of the title. */
gb_status gb_section_algorithm(const gb_algorithm *const *algorithms, const gb_ini_section *text,
                               const gb_algorithm **algorithm);

/* Each gb_ini_key is a parameter or setting of one of the algorithms, or one that sections have. */
gb_status gb_check_keys(const gb_algorithm *const *algorithms, const GArray *keys, bool in_section);

/* The comma list may be NULL. */
gb_status gb_check_variants(const gb_algorithm *const *algorithms, const char *list,
                            const char *where);

/* That a key's values suit the parameter. */
gb_status gb_check_list(const gb_param *param, const gb_ini_key *key);

gb_status gb_read_size(const char *name, const char *where, gb_size *size);

#endif
