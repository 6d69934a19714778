/* The descriptions that a process knows, and their shapes and values in one case. */
#include <errno.h>
#include <math.h>

#include "base/params.h"
#include "kernel/description.h"

const char *const gb_dtype_names[] = {
    [GB_F16] = "float16", [GB_BF16] = "bfloat16", [GB_F32] = "float32", [GB_F64] = "float64",
    [GB_I8] = "int8",     [GB_I16] = "int16",     [GB_I32] = "int32",   [GB_I64] = "int64",
    [GB_U8] = "uint8",    [GB_U16] = "uint16",    [GB_U32] = "uint32",  [GB_U64] = "uint64"};

static GList *known; /* the latest first */

gb_description *gb_description_new(void) {
    gb_description *self = gb_new(1, sizeof *self);
    self->files = g_hash_table_new(g_str_hash, g_str_equal);
    self->variants = GB_ARRAY_OF(gb_kernel_variant);
    self->memory = gb_new_memory();
    return self;
}

void gb_description_free(gb_description *self) {
    g_hash_table_unref(self->files);
    g_array_unref(self->variants);
    g_ptr_array_unref(self->memory);
    free(self);
}

static const char *key_of(const gb_description *self) {
    return gb_param_named(self->params, GB_KERNEL_KEY)->preset;
}

gb_description *gb_register_description(gb_description *self) {
    for (GList *each = known; each; each = each->next) {
        gb_description *other = each->data;
        if (g_str_equal(key_of(other), key_of(self)) && g_str_equal(other->suite, self->suite)) {
            gb_description_free(self);
            self = other;
            known = g_list_delete_link(known, each);
            break;
        }
    }
    known = g_list_prepend(known, self);
    return self;
}

void gb_forget_descriptions(void) {
    g_list_free_full(g_steal_pointer(&known), (GDestroyNotify)gb_description_free);
}

const GList *gb_known_descriptions(void) {
    return known;
}

/* An earlier one of that name has files that have changed since. */
const gb_description *gb_description_of(const gb_values *params) {
    const char *key = "";
    GB_EACH (item, params->items, params->count)
        key = g_str_equal(item->name, GB_KERNEL_KEY) ? item->text : key;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (GList *each = known; each; each = each->next) {
        const gb_description *self = each->data;
        if (g_hash_table_add(names, (char *)self->algorithm.name) && g_str_equal(key, key_of(self)))
            return self;
    }
    return NULL;
}

const gb_kernel_variant *gb_variant_of(const gb_description *self, const gb_values *settings) {
    GB_EACH_IN (const gb_kernel_variant, variant, self->variants)
        if (gb_is(settings, GB_VARIANT_KEY, variant->name))
            return variant;
    return &self->reference;
}

const char *gb_argument_text(const gb_argument *argument) {
    return gb_intern("%s %s",
                     argument->role == GB_SCALAR  ? "a scalar"
                     : argument->role == GB_LOCAL ? "a local array of"
                                                  : "an array of",
                     gb_dtype_names[argument->type]);
}

void gb_list_data_files(const gb_description *self, GPtrArray *paths) {
    GB_EACH (argument, self->arguments, self->argument_count) {
        if (argument->fill.path)
            gb_text_index(paths, argument->fill.path);
        if (argument->expected.path)
            gb_text_index(paths, argument->expected.path);
    }
}

const gb_code *gb_first_source(const gb_kernel_variant *variant) {
    GB_EACH (code, variant->sources, GB_LANGUAGES)
        if (code->name)
            return code;
    return NULL;
}

/* ---- One case ---- */

gb_status gb_shape_tensor(gb_scope *scope, const gb_argument *argument, gb_tensor *tensor) {
    *tensor = (gb_tensor){.argument = argument};
    bool may_be_empty = argument->role == GB_WORKSPACE || argument->role == GB_LOCAL;
    if (gb_evaluate_whole(scope, argument->formula, !may_be_empty, tensor->shape, GB_MAX_RANK,
                          &tensor->rank))
        return gb_failure();
    double rows = 1;
    for (int i = 0; i < tensor->rank - 1; i++)
        rows *= (double)tensor->shape[i];
    int64_t last = tensor->shape[tensor->rank - 1];
    if (rows * fmax((double)last, 1) > 0x1p50)
        return gb_refuse(argument->formula.where, "it has more than 2^50 elements");
    tensor->array = tensor->rank == 1 ? gb_vector(argument->type, last)
                                      : gb_matrix(argument->type, (int64_t)rows, last);
    return GB_OK;
}

bool gb_type_holds(gb_type type, double value) {
    bool is_signed = type == GB_I8 || type == GB_I16 || type == GB_I32 || type == GB_I64;
    double end = ldexp(1, 8 * (int)gb_type_size(type) - is_signed);
    return gb_type_precision(type) ||
           (value == floor(value) && value >= (is_signed ? -end : 0) && value < end);
}

/* A seed or a mask has more digits than an expression keeps. */
static bool read_wide_literal(const char *text, gb_type type, gb_arg *value) {
    char *end = NULL;
    int base = g_str_has_prefix(text, "0x") ? 16 : 10;
    errno = 0;
    *value = gb_arg_i64(type == GB_U64 ? (int64_t)strtoull(text, &end, base)
                                       : strtoll(text, &end, base));
    return !*end && !errno && (type == GB_I64 || (type == GB_U64 && *text != '-'));
}

gb_status gb_scalar_value(gb_scope *scope, const gb_argument *argument, gb_arg *value) {
    gb_formula formula = argument->formula;
    if (read_wide_literal(formula.text, argument->type, value))
        return GB_OK;
    char *end = NULL;
    double number = g_ascii_strtod(formula.text, &end); /* which knows inf and 0x */
    if (*end && gb_evaluate(scope, formula, &number, 1))
        return gb_failure();
    if (!gb_type_holds(argument->type, number))
        return gb_refuse(formula.where, "%s cannot hold %.17g", gb_dtype_names[argument->type],
                         number);
    *value = gb_arg_scalar(argument->type, number);
    return GB_OK;
}

gb_status gb_shape_tensors(const gb_values *params, gb_tensors *tensors) {
    const gb_description *self = gb_description_of(params);
    g_autoptr(gb_scope) scope = gb_scope_new(params, NULL);
    *tensors = (gb_tensors){.description = self, .params = params};
    if (!self)
        return gb_fail(GB_FAILED, "the suite, or a file that it names, changed during the run");
    GB_EACH (argument, self->arguments, self->argument_count) {
        gb_tensor tensor;
        if ((gb_is_read(argument) || gb_is_written(argument)) &&
            gb_shape_tensor(scope, argument, &tensor))
            return gb_failure();
        if (gb_is_read(argument))
            tensors->inputs[tensors->input_count++] = tensor;
        if (gb_is_written(argument))
            tensors->outputs[tensors->output_count++] = tensor;
    }
    return GB_OK;
}

/* A case has room for few inputs, so the last holds all the rest. Their widest types come first,
 * and so each is aligned. Gives the bytes that they take. */
static size_t pack(gb_tensor *tensors, int count, char *data) {
    size_t bytes = 0;
    for (size_t size = 8; size; size /= 2) {
        GB_EACH (tensor, tensors, count) {
            if (gb_type_size(tensor->array.type) != size)
                continue;
            tensor->array.data = data ? data + bytes : NULL;
            bytes += gb_array_bytes(&tensor->array);
        }
    }
    return bytes;
}

gb_status gb_tensors_of(gb_case *problem, gb_tensors *tensors) {
    if (gb_shape_tensors(&problem->params, tensors))
        return gb_failure();
    for (int i = 0; i < MIN(tensors->input_count, GB_MAX_INPUTS); i++) {
        gb_tensor *first = &tensors->inputs[i];
        gb_input *input = &problem->inputs[i];
        int count = i + 1 == GB_MAX_INPUTS ? tensors->input_count - i : 1;
        gb_array shape =
            count == 1 ? first->array : gb_vector(GB_U8, (int64_t)pack(first, count, NULL));
        if (!input->mapping && gb_input_new(shape, input))
            return gb_failure();
        pack(first, count, input->array.data);
    }
    return GB_OK;
}

gb_status gb_shape_launch(gb_scope *scope, const gb_kernel_variant *variant,
                          gb_launch_shape *shape) {
    *shape = (gb_launch_shape){0};
    g_auto(GStrv) conditions =
        variant->condition.text ? gb_split_items(variant->condition.text) : NULL;
    for (char **text = conditions; text && *text && !shape->is_excluded; text++) {
        double holds = 1;
        if (gb_evaluate(scope, (gb_formula){*text, variant->condition.where}, &holds, 1))
            return gb_failure();
        shape->is_excluded = holds == 0;
    }
    if (shape->is_excluded || !variant->grid.text)
        return GB_OK;
    int64_t items[3] = {1, 1, 1}, groups[3] = {1, 1, 1};
    int block_rank = 0, grid_rank = 0;
    if (gb_evaluate_whole(scope, variant->block, 1, items, 3, &block_rank) ||
        gb_evaluate_whole(scope, variant->grid, 1, groups, 3, &grid_rank) ||
        (variant->shared.text &&
         gb_evaluate_whole(scope, variant->shared, 0, &shape->shared_bytes, 1, NULL)))
        return gb_failure();
    for (int i = 0; i < MAX(block_rank, grid_rank); i++)
        shape->grid[i] = (gb_grid){groups[i], (int)MIN(items[i], INT_MAX)};
    return GB_OK;
}
