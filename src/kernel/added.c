/* A Python function as one more variant of a built-in algorithm. Its description has no arguments,
 * since they follow from each case: the files that `generate` would write, and the outputs. */
#include <inttypes.h>
#include <math.h>

#include "base/host.h"
#include "base/params.h"
#include "device/foreign.h"
#include "kernel/algorithm.h"
#include "kernel/python.h"

/* A looser check could hardly fail. */
static const double most_rtol = 0.1;

typedef struct {
    gb_instance on;
    const gb_case *problem;
    gb_description description; /* with this case's arguments */
    gb_outline outline;
    int places[GB_MAX_OUTPUTS];
    gb_array start[GB_SCRATCH + 1]; /* all of the algorithm's outputs, for its reference to set */
    gb_buffer *previous[GB_MAX_OUTPUTS]; /* the state before the last iteration */
    int done;
    int64_t preparation_ns;
} added;

/* ---- What it is given, and what it gives ---- */

gb_status gb_list_case_files(const gb_algorithm *algorithm, const gb_case *problem,
                             gb_case_file files[GB_MAX_FILES]) {
    static const char *const roles[GB_MAX_INPUTS] = {"input", "input2", "input3", "input4"};
    if (algorithm->list_files)
        return algorithm->list_files(problem, files);
    for (int i = 0; i < GB_MAX_INPUTS && problem->inputs[i].mapping; i++)
        files[i] = (gb_case_file){.role = roles[i], .array = problem->inputs[i].array};
    return GB_OK;
}

gb_status gb_outline_addition(const gb_addition *self, const gb_values *params, gb_outline *outline,
                              int places[GB_MAX_OUTPUTS]) {
    gb_outline whole;
    if (self->algorithm->outline(params, &whole))
        return gb_failure();
    g_auto(GStrv) given = self->outputs.text ? gb_split_commas(self->outputs.text) : NULL;
    const char *names[GB_MAX_OUTPUTS + 1] = {0}, *lacking = NULL;
    int all = 0, count = 0, states = 0;
    *outline = whole;
    memset(outline->outputs, 0, sizeof outline->outputs);
    for (const gb_output *output = whole.outputs; output->name; output++) {
        names[all++] = output->name;
        if (given && !g_strv_contains((const char *const *)given, output->name)) {
            lacking = output->is_state ? output->name : lacking;
            continue;
        }
        states += output->is_state;
        places[count] = all - 1;
        outline->outputs[count++] = *output;
    }
    for (char **name = given; name && *name; name++)
        if (!g_strv_contains(names, *name))
            return gb_fail_unknown("output", *name, names, all);
    if (states && lacking)
        return gb_fail(GB_BAD_INPUT, "an iteration starts from %s too; give all the state, or none",
                       lacking);
    outline->iterations = states ? whole.iterations : 1;
    return GB_OK;
}

gb_status gb_check_addition(gb_description *self) {
    gb_addition *addition = &self->addition;
    gb_values presets = gb_preset_values(addition->algorithm->params);
    g_autoptr(gb_scope) scope = gb_scope_new(&(gb_values){0}, NULL);
    if (addition->algorithm->reference->follow)
        return gb_refuse(self->where, "%s takes no Python variant; see `gpubench generate`",
                         addition->algorithm->name);
    if (gb_evaluate(scope, self->rtol, &addition->rtol, 1))
        return gb_failure();
    if (self->rtol.text && !(addition->rtol >= 0 && addition->rtol <= most_rtol))
        return gb_fail(GB_BAD_INPUT, "%s must be from 0 to %g", self->rtol.where, most_rtol);
    if (addition->metric ? !self->rtol.text : addition->outputs.text != NULL)
        return gb_refuse(self->where, "%s",
                         addition->metric ? "`metric` needs `rtol`"
                                          : "only a variant with a `metric` may leave outputs out");
    if (gb_outline_addition(addition, &presets, &(gb_outline){0}, (int[GB_MAX_OUTPUTS]){0}))
        return gb_blame(addition->outputs.where);
    return GB_OK;
}

/* ---- Opening ---- */

/* A column-major matrix stays so. */
static gb_status add_argument(added *self, const char *name, gb_role role, gb_array array) {
    gb_description *description = &self->description;
    gb_argument *argument = &description->arguments[description->argument_count++];
    bool is_transposed = !array.is_vector && array.row_stride == 1 && array.col_stride > 1;
    if (is_transposed)
        array =
            (gb_array){array.type, false, array.cols, array.rows, array.col_stride, 1, array.data};
    const char *shape = array.is_vector
                            ? gb_intern("%" PRId64, array.rows)
                            : gb_intern("%" PRId64 ", %" PRId64, array.rows, array.cols);
    *argument = (gb_argument){.name = name,
                              .role = role,
                              .type = array.type,
                              .is_transposed = is_transposed,
                              .formula = {shape, name}};
    gb_tensor tensor = {.argument = argument, .array = array};
    if (gb_is_read(argument))
        self->on.tensors.inputs[self->on.tensors.input_count++] = tensor;
    if (gb_is_written(argument))
        self->on.tensors.outputs[self->on.tensors.output_count++] = tensor;
    return gb_array_bytes(&array) ? gb_make_buffer(&self->on, argument, &array)
                                  : gb_fail(GB_UNSUPPORTED, "%s is empty in this case", name);
}

static gb_status add_inputs(added *self) {
    gb_case_file files[GB_MAX_FILES] = {0};
    if (gb_list_case_files(self->description.addition.algorithm, self->problem, files))
        return gb_failure();
    for (const gb_case_file *file = files; file < files + GB_MAX_FILES && file->role; file++)
        if (add_argument(self, file->role, GB_IN, file->array))
            return gb_failure();
    return GB_OK;
}

/* Pages that the reference's start does not touch cost nothing. */
static gb_status find_start(added *self) {
    const gb_algorithm *algorithm = self->description.addition.algorithm;
    gb_outline whole;
    if (algorithm->outline(&self->problem->params, &whole))
        return gb_failure();
    for (int i = 0; whole.outputs[i].name; i++)
        self->start[i] = whole.outputs[i].shape;
    self->start[GB_SCRATCH] = gb_vector(GB_U8, (int64_t)whole.scratch_bytes);
    GB_EACH (array, self->start, GB_SCRATCH + 1)
        array->data = gb_keep(self->description.memory, gb_new(gb_array_bytes(array) + 1, 1));
    algorithm->reference->start(self->problem, self->start);
    return GB_OK;
}

static gb_status add_outputs(added *self) {
    for (int i = 0; self->outline.outputs[i].name; i++) {
        const gb_output *output = &self->outline.outputs[i];
        if (output->is_state &&
            ((!self->start->data && find_start(self)) ||
             gb_buffer_new(self->on.device, gb_array_bytes(&output->shape), &self->previous[i])))
            return gb_failure();
        if (add_argument(self, output->name, output->is_state ? GB_INOUT : GB_OUT,
                         output->is_state ? self->start[self->places[i]] : output->shape))
            return gb_failure();
    }
    return GB_OK;
}

static gb_status open_added(void *state, const gb_setup *setup) {
    added *self = state;
    const gb_description *description = gb_description_of(setup->settings);
    if (!description)
        return gb_fail(GB_FAILED, "the suite, or a file that it names, changed during the run");
    self->problem = setup->problem;
    self->description = *description;
    self->description.memory = gb_new_memory();
    self->on =
        (gb_instance){setup->device, gb_first_source(gb_variant_of(description, setup->settings)),
                      .tensors = {&self->description, .params = &setup->problem->params}};
    return gb_require_host() ||
                   gb_outline_addition(&description->addition, &setup->problem->params,
                                       &self->outline, self->places) ||
                   add_inputs(self) || add_outputs(self)
               ? gb_failure()
               : gb_open_hosted(&self->on, setup->settings);
}

static void close_added(void *state) {
    added *self = state;
    gb_close_hosted(&self->on);
    g_clear_pointer(&self->description.memory, g_ptr_array_unref);
}

/* ---- A repetition ---- */

/* It prepares anew each time, since the checks put other inputs in the same place. */
static gb_status restart(void *state) {
    added *self = state;
    self->done = 0;
    if (self->start->data)
        self->description.addition.algorithm->reference->start(self->problem, self->start);
    if (gb_kernel_runner().restart(state) || gb_finish(self->on.device))
        return gb_failure();
    int64_t start = gb_now();
    if (gb_prepare_hosted(&self->on) || gb_finish(self->on.device))
        return gb_failure();
    self->preparation_ns = gb_now() - start;
    return GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    added *self = state;
    self->done = iteration + 1;
    bool is_last = self->done == self->outline.iterations;
    for (int i = 0; i < self->on.tensors.output_count && is_last && iteration; i++)
        if (self->previous[i] && gb_fetch_foreign(self->on.device, self->previous[i],
                                                  gb_buffer_native(gb_output_buffer(&self->on, i))))
            return gb_failure();
    gb_step step = {.stage = self->description.addition.algorithm->name};
    return gb_call_hosted(&self->on, step, is_last);
}

int gb_iterations_done(const void *state) {
    return ((const added *)state)->done;
}

static gb_status read_previous(void *state, gb_array *outputs) {
    added *self = state;
    if (self->done < self->outline.iterations)
        return gb_fail(GB_UNSUPPORTED, "its bits vary, and this case stops by itself");
    for (int i = 0; i < self->on.tensors.output_count; i++)
        if (self->previous[i] && gb_read(self->on.device, self->previous[i], outputs[i].data,
                                         gb_array_bytes(&outputs[i])))
            return gb_failure();
    return GB_OK;
}

static void describe(void *state, gb_metric *metrics) {
    metrics[0] = (gb_metric){"preparation_ms", (double)((added *)state)->preparation_ns / 1e6};
}

static void give_bounds(void *state, const gb_array *expected, int output, double *allowed) {
    const added *self = state;
    const gb_addition *addition = &self->description.addition;
    const gb_array *array = &expected[output];
    if (isnan(addition->rtol)) {
        addition->algorithm->bounds(self->problem, output, allowed);
        return;
    }
    for (int64_t i = 0; i < gb_elements(array); i++)
        allowed[i] = addition->rtol * fabs(gb_array_at(array, i / array->cols, i % array->cols));
}

void gb_make_added_variant(gb_description *self) {
    const gb_kernel_variant *described = (const gb_kernel_variant *)self->variants->data;
    const gb_code *code = &described->sources[GB_PYTHON];
    bool has_bounds = !isnan(self->addition.rtol) || self->addition.algorithm->bounds;
    gb_variant *variants = gb_keep(self->memory, gb_new(2, sizeof *variants));
    *variants = (gb_variant){.name = described->name,
                             .help = gb_intern("%s in %s", code->entry, code->name),
                             .promise = has_bounds ? GB_TOLERANCE : GB_EXACT,
                             .waits_for_host = g_strcmp0(code->arrays, "jax") == 0,
                             .settings = described->settings,
                             .backends = described->backends,
                             .state_size = sizeof(added),
                             .open = open_added,
                             .restart = restart,
                             .iterate = iterate,
                             .read = gb_kernel_runner().read,
                             .close = close_added,
                             .describe = describe,
                             .read_previous = read_previous,
                             .bounds = give_bounds};
    self->algorithm.variants = variants;
}
