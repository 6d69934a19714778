/* From what the user selected to a list of cases, each with the variants to measure. */
#ifndef GB_PLAN_PLAN_H
#define GB_PLAN_PLAN_H

#include "base/digest.h"
#include "plan/section.h"

typedef struct {
    const gb_algorithm *algorithm;
    gb_values params;
    char *input; /* NULL when it is generated */
    char *name;
    char *suite;      /* the first that names it, or NULL */
    GArray *variants; /* gb_planned_variant; empty when only the reference was asked for */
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

const char *gb_promise_name(gb_promise promise);

/* The reference as a variant, which alone runs on the reference device. */
const gb_planned_variant *gb_planned_reference(const gb_algorithm *algorithm);

#endif
