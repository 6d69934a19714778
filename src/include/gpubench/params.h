/* Parameters. One table row gives a parameter its parsing, its limits and its help. */
#ifndef GPUBENCH_PARAMS_H
#define GPUBENCH_PARAMS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    GB_INT,    /* 1000, 1e6 or 2^20 */
    GB_BYTES,  /* the same, or 16MiB */
    GB_REAL,   /* finite */
    GB_CHOICE, /* one of choices */
    GB_TEXT,
} gb_param_kind;

/* Which inputs a parameter applies to. */
typedef enum {
    GB_ANY_INPUT,
    GB_FROM_INPUT,     /* sizes the generated input; a file brings its own value */
    GB_GENERATED_ONLY, /* steers the generator */
    GB_FILE_ONLY,      /* steers the reader */
    GB_FILE_TYPE,      /* a choice of f32, f64 and i32; unless it is given, a file brings its own */
} gb_param_scope;

/* A table of these ends with a NULL name. */
typedef struct {
    const char *name;
    gb_param_kind kind;
    int64_t min, max;    /* a real with both at zero has no limits */
    const char *choices; /* "f32, f64" */
    const char *preset;
    gb_param_scope scope;
    bool always_named; /* in a case's name even when it has the preset value */
    bool is_method;    /* it steers how the objective is lowered, and not what that is */
    bool is_optional; /* stored only when it differs from the preset: adding it splits no history */
    const char *help;
    const char *tuning; /* of a launch shape's setting: the values that `tune` tries, "64, 128" */
    void *reserved[3];
} gb_param;

enum { GB_MAX_VALUES = 24 };

typedef struct {
    char name[32];
    char text[256]; /* in one spelling: integers in decimal */
    bool given;     /* by the user, not the preset */
} gb_value;

typedef struct {
    int count;
    gb_value items[GB_MAX_VALUES];
} gb_values;

/* Asking for a name that the table lacks is a programming error, and aborts. */
const char *gb_text(const gb_values *values, const char *name);
int64_t gb_int(const gb_values *values, const char *name);
double gb_real(const gb_values *values, const char *name);
bool gb_is(const gb_values *values, const char *name, const char *choice);

/* For the GB_FROM_INPUT values, once a file has been read. */
void gb_set_int(gb_values *values, const char *name, int64_t value);

#endif
