/* A suite's expressions, over its sizes and defines. */
#ifndef GB_KERNEL_EXPRESSION_H
#define GB_KERNEL_EXPRESSION_H

#include <glib.h>

#include <gpubench/params.h>
#include <gpubench/status.h>

/* One expression, or a comma list of them. The text is NULL where the suite has none. */
typedef struct {
    const char *text;
    const char *where; /* "FILE:LINE: KEY" */
} gb_formula;

/* The callbacks of an algorithm have no context, so a parameter and a setting say whose they are.
 * Neither is stored, shown or set. */
#define GB_KERNEL_KEY ".kernel"
#define GB_VARIANT_KEY ".variant"

static inline bool gb_is_hidden(const char *name) {
    return *name == '.';
}

/* The names that expressions may use. */
typedef struct gb_scope gb_scope;

/* The defines may be NULL. */
gb_scope *gb_scope_new(const gb_values *sizes, const gb_values *defines);
void gb_scope_free(gb_scope *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gb_scope, gb_scope_free)

/* What the compiler gets: the define as it is written, or its value if it names a size or an
 * earlier define. */
const char *gb_define_text(const gb_scope *self, int place);

/* For exactly so many values. */
gb_status gb_evaluate(gb_scope *self, gb_formula formula, double *values, int count);

/* For at most so many whole numbers, none of them below `least`. The count may be NULL. */
gb_status gb_evaluate_whole(gb_scope *self, gb_formula formula, int64_t least, int64_t *values,
                            int most, int *count);

/* The trimmed items of a comma list, for g_strfreev. A comma within parentheses parts nothing. */
char **gb_split_items(const char *text);

#endif
