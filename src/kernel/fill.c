/* The values of a case's inputs. */
#include <inttypes.h>
#include <math.h>

#include <gpubench/random.h>

#include "base/files.h"
#include "base/host.h"
#include "kernel/algorithm.h"
#include "kernel/python.h"

enum { PARALLEL_ELEMENTS = 1 << 14, BLOCK = 256 };

gb_status gb_allocate_tensor(GPtrArray *memory, gb_tensor *tensor, bool widens) {
    gb_array *array = &tensor->array;
    array->type = widens && gb_type_precision(array->type) ? GB_F64 : array->type;
    if (gb_require_host_memory(tensor->argument->name, (double)gb_array_bytes(array)))
        return gb_failure();
    array->data = gb_keep(memory, gb_new(gb_array_bytes(array), 1));
    return GB_OK;
}

void gb_convert_array(const gb_array *from, const gb_array *to) {
    if (from->type == to->type) {
        memcpy(to->data, from->data, gb_array_bytes(to));
        return;
    }
#pragma omp parallel for if (gb_elements(to) > PARALLEL_ELEMENTS)
    for (int64_t i = 0; i < gb_elements(to); i++)
        gb_array_set(to, 0, i, gb_array_at(from, 0, i));
}

static gb_status take_values(const char *path, const gb_array *values, const gb_tensor *tensor) {
    const gb_array *array = &tensor->array;
    if (gb_elements(values) != gb_elements(array))
        return gb_fail(GB_BAD_INPUT, "%s has %" PRId64 " values, and the array %" PRId64, path,
                       gb_elements(values), gb_elements(array));
    if (values->cols > 1 && values->rows > 1 && tensor->rank > 1 && values->cols != array->cols)
        return gb_fail(GB_BAD_INPUT, "%s has rows of %" PRId64 ", and the array of %" PRId64, path,
                       values->cols, array->cols);
    for (int64_t i = 0; i < gb_elements(array); i++) {
        double value = gb_array_at(values, i / values->cols, i % values->cols);
        if (!gb_type_holds(array->type, value))
            return gb_fail(GB_BAD_INPUT, "value %" PRId64 " of %s is %.17g, which %s cannot hold",
                           i, path, value, gb_dtype_names[tensor->argument->type]);
        gb_array_set(array, 0, i, value);
    }
    return GB_OK;
}

gb_status gb_read_tensor(const gb_description *self, const gb_fill_rule *file,
                         const gb_tensor *tensor) {
    /* A replay has a link there, if the file has moved. */
    g_autofree char *moved = g_strconcat(self->root, file->path, NULL);
    gb_read_request request = {.path = gb_is_regular_file(moved) ? moved : file->path,
                               .type = GB_F64,
                               .keeps_whole_exact = !gb_type_precision(tensor->array.type)};
    char note[GB_NOTE_SIZE];
    gb_input read = {0};
    /* Only a matrix shows the length of its rows. */
    gb_status status = gb_input_read(&request, &read, note);
    request.as_vector = true;
    if ((status && gb_input_read(&request, &read, note)) ||
        take_values(file->path, &read.array, tensor))
        status = gb_blame(file->formula.where);
    else
        status = GB_OK;
    gb_input_free(&read);
    return status;
}

/* Of the inputs, the function sees those before this one. */
static gb_status fill_by_python(const gb_tensors *tensors, int place, int64_t seed) {
    const gb_tensor *filled = &tensors->inputs[place];
    g_autoptr(GPtrArray) memory = gb_new_memory();
    gb_tensors call = *tensors;
    call.input_count = place;
    call.output_count = 1;
    call.outputs[0] = *filled;
    if (gb_allocate_tensor(memory, call.outputs, true) ||
        gb_call_python(&filled->argument->fill.code, &call, true, seed))
        return gb_failure();
    gb_convert_array(&call.outputs[0].array, &filled->array);
    return GB_OK;
}

static gb_status check_range(const gb_argument *argument, double a, double b) {
    const gb_fill_rule *rule = &argument->fill;
    gb_type type = argument->type;
    if (rule->kind == GB_CONSTANT)
        return gb_type_holds(type, a) ? GB_OK
                                      : gb_refuse(rule->formula.where, "%s cannot hold %.17g",
                                                  gb_dtype_names[type], a);
    bool is_sound = isfinite(a) && isfinite(b) && (rule->kind == GB_NORMAL ? b >= 0 : a < b);
    if (rule->kind == GB_INTEGERS)
        is_sound &= gb_type_holds(GB_I64, a) && gb_type_holds(GB_I64, b - a) &&
                    gb_type_holds(type, a) && gb_type_holds(type, b - 1);
    return is_sound ? GB_OK
                    : gb_refuse(rule->formula.where, "no %s can be drawn with %.17g and %.17g",
                                gb_dtype_names[type], a, b);
}

static gb_status draw_values(gb_scope *scope, const gb_tensor *tensor, int64_t seed,
                             bool has_tails) {
    const gb_fill_rule *rule = &tensor->argument->fill;
    double ends[2] = {0};
    if (gb_evaluate(scope, rule->formula, ends, rule->kind == GB_CONSTANT ? 1 : 2) ||
        check_range(tensor->argument, ends[0], ends[1]))
        return gb_failure();
    double a = ends[0], b = ends[1];
    int64_t count = gb_elements(&tensor->array);
#pragma omp parallel for if (count > PARALLEL_ELEMENTS)
    for (int64_t first = 0; first < count; first += BLOCK) {
        double normal[BLOCK];
        if (rule->kind == GB_NORMAL)
            gb_normal_pairs((gb_draw){.seed = seed, .index = first}, 1, BLOCK / 2, normal);
        for (int64_t i = first; i < MIN(first + BLOCK, count); i++) {
            gb_draw draw = {.seed = seed, .index = i};
            double offset = rule->kind == GB_NORMAL    ? b * normal[i - first]
                            : rule->kind == GB_UNIFORM ? (b - a) * gb_uniform(draw)
                            : rule->kind == GB_INTEGERS
                                ? (double)gb_uniform_below(draw, (uint64_t)(b - a))
                                : 0;
            gb_array_set(&tensor->array, 0, i, a + offset);
        }
    }
    /* The largest is last, where a maximum is most likely to miss it. */
    static const double tails[][2] = {{0, -6}, {0.31, 5.5}, {0.67, -5.5}, {1, 6}};
    for (size_t i = 0; i < G_N_ELEMENTS(tails) && has_tails && count >= BLOCK; i++)
        gb_array_set(&tensor->array, 0, (int64_t)(tails[i][0] * (double)(count - 1)),
                     a + b * tails[i][1]);
    return GB_OK;
}

static gb_status fill_all(gb_case *problem, bool has_tails, char note[GB_NOTE_SIZE]) {
    static const char *const kinds[] = {"normal", "uniform", "integers", "constant"};
    gb_tensors tensors;
    if (gb_tensors_of(problem, &tensors))
        return gb_failure();
    g_autoptr(gb_scope) scope = gb_scope_new(&problem->params, NULL);
    /* Answers from files hold for one input only. */
    bool may_vary = gb_first_source(&tensors.description->reference);
    int64_t seed = may_vary ? gb_int(&problem->params, "seed") : 1;
    *note = '\0';
    for (int i = 0; i < tensors.input_count; i++) {
        const gb_tensor *input = &tensors.inputs[i];
        const gb_fill_rule *rule = &input->argument->fill;
        gb_draw draw = {.seed = seed, .part = g_str_hash(input->argument->name)};
        int64_t own = (int64_t)(gb_random(draw).first >> 1);
        if (rule->kind == GB_FROM_FILE ? gb_read_tensor(tensors.description, rule, input)
            : rule->kind == GB_FROM_CODE
                ? fill_by_python(&tensors, i, own)
                : draw_values(scope, input, own, has_tails && may_vary && rule->kind == GB_NORMAL))
            return gb_failure();
        bool is_drawn = rule->kind <= GB_CONSTANT;
        gb_append_text(note, GB_NOTE_SIZE, "%s%s: %s(%s)", i ? "; " : "", input->argument->name,
                       is_drawn ? kinds[rule->kind] : "from", rule->formula.text);
    }
    return GB_OK;
}

gb_status gb_fill_inputs(gb_case *problem, char note[GB_NOTE_SIZE]) {
    return fill_all(problem, false, note);
}

gb_status gb_fill_with_tails(gb_case *problem) {
    return fill_all(problem, true, (char[GB_NOTE_SIZE]){""});
}
