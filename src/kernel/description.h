/* What a suite's [kernel] section and its [variant] sections say, and what that comes to for one
 * case. */
#ifndef GB_KERNEL_DESCRIPTION_H
#define GB_KERNEL_DESCRIPTION_H

#include <gpubench/algorithm.h>

#include "base/digest.h"
#include "base/status.h"
#include "base/text.h"

/* ---- expression.c ---- */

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

/* For exactly so many values. A formula without a text leaves them alone. */
gb_status gb_evaluate(gb_scope *self, gb_formula formula, double *values, int count);

/* For at most so many whole numbers, none of them below `least`. The count may be NULL. */
gb_status gb_evaluate_whole(gb_scope *self, gb_formula formula, int64_t least, int64_t *values,
                            int most, int *count);

/* The trimmed items of a comma list, for g_strfreev. A comma within parentheses parts nothing. */
char **gb_split_items(const char *text);

/* ---- description.c ---- */

enum { GB_MAX_RANK = 8, GB_MAX_ARGUMENTS = GB_MAX_DIRECT_ARGS - 1 };

typedef enum { GB_CUDA, GB_OPENCL, GB_C, GB_PYTHON, GB_LANGUAGES } gb_language;

/* A function in one of the user's files. */
typedef struct {
    gb_language language;
    const char *name; /* of the file, as the suite spells it; NULL where there is no code */
    const char *path, *text, *entry;
    const char *options;       /* the flags, with their folders made absolute */
    const char *arrays;        /* the library that Python gets them from; NULL for the default */
    gb_digest digest;          /* of the flags, the file and those that it includes */
    const char *unkept;        /* a line for each file of its build that no run stores */
    bool has_unknown_includes; /* a macro names one */
} gb_code;

typedef enum { GB_IN, GB_OUT, GB_INOUT, GB_WORKSPACE, GB_LOCAL, GB_SCALAR } gb_role;

typedef struct {
    enum { GB_NORMAL, GB_UNIFORM, GB_INTEGERS, GB_CONSTANT, GB_FROM_FILE, GB_FROM_CODE } kind;
    gb_formula formula; /* the two parameters, or the constant; its place is always set */
    const char *path;
    gb_code code;
} gb_fill_rule;

typedef struct {
    const char *name;
    gb_role role;
    gb_type type;
    bool is_bool;       /* its type is then uint8 */
    bool is_transposed; /* Python is given the transpose of what the buffer holds */
    gb_formula formula; /* a scalar's value, or an array's shape */
    gb_formula atol;    /* what an output of integers may be off by */
    gb_fill_rule fill;
    gb_fill_rule expected; /* a file, if it has a path */
} gb_argument;

typedef struct {
    const char *name, *where;
    gb_code sources[GB_LANGUAGES];
    gb_param settings[GB_MAX_VALUES + 1]; /* the defines, whose lists stand in `tuning` */
    gb_formula block, grid, shared, condition;
    const gb_argument *arguments[GB_MAX_ARGUMENTS + 1]; /* in its own order; NULL ends them */
    double gate_threshold;
    const char *backends; /* of a Python function: a comma list */
} gb_kernel_variant;

/* What a description has in place of arguments if it only adds a variant; see added.c. */
typedef struct {
    const gb_algorithm *algorithm; /* NULL for a [kernel] */
    const char *metric;            /* NULL if each element is compared */
    gb_formula outputs;            /* their names; without a metric, it gives all */
    double rtol;                   /* NaN if there is none */
} gb_addition;

/* It all lives until gb_forget_descriptions. */
typedef struct {
    gb_algorithm algorithm; /* see algorithm.h */
    const char *where;
    const char *suite;  /* its absolute path */
    const char *root;   /* "", or the folder that stands for / in a replay */
    const char *origin; /* both of those as one text, by which a worker loads it */
    GHashTable *files;  /* from absolute paths without the root to texts: all but the data */
    gb_digest digest;   /* of those */

    gb_param params[GB_MAX_VALUES + 1]; /* the sizes, whose lists stand in `tuning` */
    const char *checks[GB_MAX_VALUES];  /* their further values; these may be NULL */
    gb_argument arguments[GB_MAX_ARGUMENTS];
    int argument_count;
    gb_kernel_variant reference; /* it has no source where files give the answers */
    bool has_models; /* its Python is in KernelBench's form, and the reference's file the problem */
    gb_promise promise;
    gb_formula rtol, atol, operations, bytes;
    GArray *variants; /* gb_kernel_variant */
    gb_addition addition;
    GPtrArray *memory;
} gb_description;

gb_description *gb_description_new(void);
void gb_description_free(gb_description *self);

/* Takes it, and gives the one to use: an equal one, if that is known. */
gb_description *gb_register_description(gb_description *self);

void gb_forget_descriptions(void);

/* Of gb_description, the latest first. */
const GList *gb_known_descriptions(void);

/* NULL unless the parameters are those of a description that this process has read. An added
 * variant's is known by its settings. */
const gb_description *gb_description_of(const gb_values *params);
const gb_kernel_variant *gb_variant_of(const gb_description *self, const gb_values *settings);

/* NumPy's names. */
extern const char *const gb_dtype_names[GB_U64 + 1];

/* "an array of float32", "int32" */
const char *gb_argument_text(const gb_argument *argument);

static inline bool gb_is_read(const gb_argument *argument) {
    return argument->role == GB_IN || argument->role == GB_INOUT;
}

static inline bool gb_is_written(const gb_argument *argument) {
    return argument->role == GB_OUT || argument->role == GB_INOUT;
}

/* Appends the paths of its data files, without the root. */
void gb_list_data_files(const gb_description *self, GPtrArray *paths);

/* The variant's only source, or its first. NULL if it has none. */
const gb_code *gb_first_source(const gb_kernel_variant *variant);

typedef struct {
    const gb_argument *argument;
    int rank;
    int64_t shape[GB_MAX_RANK];
    gb_array array; /* its last dimension gives the columns */
} gb_tensor;

static inline int64_t gb_elements(const gb_array *array) {
    return array->rows * array->cols;
}

/* It has no data. */
gb_status gb_shape_tensor(gb_scope *scope, const gb_argument *argument, gb_tensor *tensor);
gb_status gb_scalar_value(gb_scope *scope, const gb_argument *argument, gb_arg *value);

/* Whether a whole number fits an integer type. Any number fits the others. */
bool gb_type_holds(gb_type type, double value);

/* The arrays that are read, and those that are written. An `inout` is in both. */
typedef struct {
    const gb_description *description;
    const gb_values *params;
    gb_tensor inputs[GB_MAX_ARGUMENTS], outputs[GB_MAX_OUTPUTS];
    int input_count, output_count;
} gb_tensors;

/* They have no data. */
gb_status gb_shape_tensors(const gb_values *params, gb_tensors *tensors);

/* With the case's own inputs, which are first made, zeroed, if it has none. */
gb_status gb_tensors_of(gb_case *problem, gb_tensors *tensors);

/* A variant on a device. The state of each kind of variant starts with one. */
typedef struct {
    gb_device *device;
    const gb_code *code;
    gb_tensors tensors;
    gb_buffer *buffers[GB_MAX_ARGUMENTS]; /* in the description's order; NULL if not passed */
    bool is_hosted;                       /* the interpreter has it open */
    void *results[GB_MAX_OUTPUTS];        /* where its latest call has left each output */
} gb_instance;

static inline gb_buffer **gb_buffer_for(gb_instance *self, const gb_argument *argument) {
    return &self->buffers[argument - self->tensors.description->arguments];
}

static inline gb_buffer *gb_output_buffer(gb_instance *self, int output) {
    return *gb_buffer_for(self, self->tensors.outputs[output].argument);
}

typedef struct {
    bool is_excluded; /* by `where`; then the rest is not set */
    gb_grid grid[3];
    int64_t shared_bytes;
} gb_launch_shape;

gb_status gb_shape_launch(gb_scope *scope, const gb_kernel_variant *variant,
                          gb_launch_shape *shape);

/* ---- arguments.c ---- */

/* What `gpubench new` leaves for the user. */
#define GB_BLANK "???"

gb_status gb_check_identifier(const char *name);

/* "int32 n", "in float32[n, n]" */
gb_status gb_add_argument(gb_description *self, const char *name, gb_formula text);
gb_status gb_set_fill(gb_description *self, const char *name, gb_formula text);
gb_status gb_set_atol(gb_description *self, const char *name, gb_formula text);
gb_status gb_set_expected(gb_description *self, const char *name, gb_formula text);

/* From a list of their names, or else all. This failure names the key. */
gb_status gb_order_arguments(const gb_description *self, gb_formula names,
                             const gb_argument **arguments);

/* "FILE:FUNCTION", or a file whose function has the kernel's name. */
void gb_split_function(gb_description *self, const char *text, const char **file,
                       const char **entry);

/* ---- sources.c ---- */

/* By the file's extension. */
gb_status gb_language_of(const char *name, gb_language *language);

/* A kernel's or variant's name. The caller frees it. */
char *gb_name_after_file(const char *path);

/* The absolute path, without the root, of what the suite names. */
const char *gb_path_in_suite(const gb_description *self, const char *name);

/* Adds the file at such a path to the description's, and gives its text. */
gb_status gb_keep_file(gb_description *self, const char *path, const char **text);

/* Fills in all but the entry. The flags may be NULL. */
gb_status gb_load_code(gb_description *description, const char *name, const char *flags,
                       gb_code *code);

#endif
