/* The reference's answers and their bounds. They are worked out once for a case, and every worker
 * maps them as its derived arrays. */
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/params.h"
#include "device/device.h"
#include "kernel/algorithm.h"
#include "kernel/python.h"
#include "kernel/tolerance.h"

/* The derived arrays. */
enum { ANSWERS, BOUNDS, INPUTS_DIGEST };

/* Few elements say little about the errors, so the reference then runs more often. */
enum { FEW_ELEMENTS = 64, RUNS_FOR_FEW = 8 };

/* A row may be summed, as in a softmax. A far longer one is more likely one of several vectors. */
enum { LONGEST_ROW = 1 << 17 };

/* ---- A compiled reference runs in a process of its own, as it needs a driver or may crash ---- */

static gb_status open_device(const gb_code *code, gb_device **device) {
    const gb_backend *backend = gb_backend_named(gb_backend_for(code->language));
    g_autoptr(GArray) found = GB_ARRAY_OF(gb_device_info);
    gb_status status = gb_device_list(backend, found);
    const gb_device_info *chosen = (const gb_device_info *)found->data;
    GB_EACH_IN (const gb_device_info, info, found)
        chosen = chosen->is_cpu && !info->is_cpu ? info : chosen;
    return status ? status : gb_device_open(backend, chosen, NULL, device);
}

static gb_status run_once(gb_device *device, gb_case *problem, const gb_tensors *tensors,
                          FILE *replies) {
    gb_values defines = gb_preset_values(tensors->description->reference.settings);
    gb_setup setup = {device, problem, &defines};
    gb_variant runner = gb_kernel_runner();
    g_autoptr(GPtrArray) memory = gb_new_memory();
    void *state = gb_keep(memory, gb_new(1, runner.state_size));
    gb_array outputs[GB_MAX_OUTPUTS];
    gb_tensors own = *tensors;
    for (int i = 0; i < own.output_count; i++) {
        if (gb_allocate_tensor(memory, &own.outputs[i], false))
            return gb_failure();
        outputs[i] = own.outputs[i].array;
        if (gb_allocate_tensor(memory, &own.outputs[i], true))
            return gb_failure();
    }
    if (runner.open(state, &setup) || runner.restart(state) || gb_clear_outputs(state) ||
        runner.iterate(state, 0) || runner.read(state, outputs))
        return gb_failure();
    gb_device_clear(device);
    fputc('\n', replies);
    for (int i = 0; i < own.output_count; i++) {
        gb_convert_array(&outputs[i], &own.outputs[i].array);
        fwrite(own.outputs[i].array.data, 1, gb_array_bytes(&own.outputs[i].array), replies);
    }
    return GB_OK;
}

static gb_status serve(gb_case *problem, gb_device **device, FILE *replies) {
    gb_tensors tensors;
    if (fread(&problem->params, sizeof problem->params, 1, stdin) != 1)
        return GB_OK;
    if (gb_tensors_of(problem, &tensors) ||
        open_device(gb_first_source(&tensors.description->reference), device))
        return gb_failure();
    while (getchar() != EOF) {
        GB_EACH (input, tensors.inputs, tensors.input_count)
            if (fread(input->array.data, gb_array_bytes(&input->array), 1, stdin) != 1)
                return GB_OK;
        if (run_once(*device, problem, &tensors, replies))
            return gb_failure();
        fflush(replies);
    }
    return GB_OK;
}

gb_status gb_serve_reference(void) {
    FILE *replies = fdopen(dup(STDIN_FILENO), "w");
    if (!replies || isatty(STDIN_FILENO))
        return gb_fail(GB_BAD_INPUT, "a reference is started by `gpubench run`, not by hand");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    gb_case problem = {0};
    gb_device *device = NULL;
    if (serve(&problem, &device, replies)) {
        g_autofree char *message = g_strdelimit(g_strdup(gb_error_message()), "\t", ' ');
        fprintf(replies, "%s\n", g_strdelimit(message, "\n", '\t'));
    }
    fclose(replies);
    gb_device_close(device);
    GB_EACH (input, problem.inputs, GB_MAX_INPUTS)
        gb_input_free(input);
    return GB_OK;
}

static gb_status call_compiled(const gb_code *code, const gb_tensors *tensors, gb_child *child) {
    const gb_description *description = tensors->description;
    if (!child->id) {
        const char *words[] = {"gpubench", GB_REFERENCE_COMMAND, description->origin, NULL};
        if (gb_spawn(gb_own_program, words, environ, GB_ON_STDIN, child))
            return gb_failure();
        gb_child_send(child, tensors->params, sizeof *tensors->params);
    }
    return gb_child_call(child, code, tensors);
}

/* ---- Working them out ---- */

typedef struct {
    gb_tensors exact;                /* the inputs, and the answers with their floats as f64 */
    double *allowed[GB_MAX_OUTPUTS]; /* NULL if the promise is exact */
    const gb_code *code;             /* NULL if files have the answers */
    gb_child child;
    GPtrArray *memory;
} solver;

static bool has_floats(const gb_tensor *tensor) {
    return gb_type_precision(tensor->array.type);
}

static gb_status run_reference(solver *self, const gb_tensors *tensors, bool is_wide) {
    gb_status status = self->code->language == GB_PYTHON
                           ? gb_call_python(self->code, tensors, is_wide, 0)
                           : call_compiled(self->code, tensors, &self->child);
    return status ? gb_blame(tensors->description->reference.where) : GB_OK;
}

/* Leaves in `allowed` what the reference errs by in the kernel's types, on inputs that differ by a
 * rounding. Those make it err even where it has no wider type to be compared with. */
static gb_status sample_errors(solver *self) {
    gb_tensors nudged = self->exact;
    int runs = 1;
    GB_EACH (input, nudged.inputs, nudged.input_count)
        if (has_floats(input) && gb_allocate_tensor(self->memory, input, false))
            return gb_failure();
    GB_EACH (output, nudged.outputs, nudged.output_count) {
        if (gb_allocate_tensor(self->memory, output, true))
            return gb_failure();
        if (output->array.type == GB_F64 && gb_elements(&output->array) < FEW_ELEMENTS)
            runs = RUNS_FOR_FEW;
    }
    for (int run = 0; run < runs; run++) {
        for (int i = 0; i < nudged.input_count; i++)
            if (has_floats(&nudged.inputs[i]))
                gb_nudge_array(&self->exact.inputs[i].array, &nudged.inputs[i].array,
                               run * GB_MAX_ARGUMENTS + i);
        if (run_reference(self, &nudged, false))
            return gb_failure();
        for (int i = 0; i < nudged.output_count; i++) {
            const double *answer = self->exact.outputs[i].array.data;
            const double *other = nudged.outputs[i].array.data;
            double *errors = has_floats(&nudged.outputs[i]) ? self->allowed[i] : NULL;
            for (int64_t j = 0; errors && j < gb_elements(&nudged.outputs[i].array); j++)
                errors[j] = MAX(fabs(other[j] - answer[j]), errors[j]);
        }
    }
    return GB_OK;
}

static gb_error_model model_for(const solver *self, const gb_tensor *output) {
    gb_type type = output->argument->type;
    gb_error_model model = {.type = type,
                            .coarsest = type,
                            .is_numpys = self->code && self->code->language == GB_PYTHON,
                            .has_no_errors = !self->code};
    GB_EACH (input, self->exact.inputs, self->exact.input_count) {
        int precision = gb_type_precision(input->array.type);
        if (precision && precision < gb_type_precision(model.coarsest))
            model.coarsest = input->array.type;
        double share = (double)gb_elements(&input->array) / (double)gb_elements(&output->array);
        model.terms = fmax(model.terms, fmax(share, (double)MIN(input->array.cols, LONGEST_ROW)));
    }
    return model;
}

static gb_status read_tolerance(gb_scope *scope, gb_formula formula, double *value) {
    if (gb_evaluate(scope, formula, value, 1))
        return gb_failure();
    return *value >= 0 ? GB_OK : gb_fail(GB_BAD_INPUT, "%s must not be negative", formula.where);
}

static gb_status set_bounds(solver *self) {
    const gb_description *description = self->exact.description;
    bool is_default = !description->rtol.text && !description->atol.text, any_floats = false;
    g_autoptr(gb_scope) scope = gb_scope_new(self->exact.params, NULL);
    double rtol = 0, atol = 0;
    for (int i = 0; i < self->exact.output_count; i++)
        any_floats |= has_floats(&self->exact.outputs[i]);
    if (read_tolerance(scope, description->rtol, &rtol) ||
        read_tolerance(scope, description->atol, &atol) ||
        (is_default && any_floats && self->code && sample_errors(self)))
        return gb_failure();
    for (int i = 0; i < self->exact.output_count; i++) {
        const gb_tensor *output = &self->exact.outputs[i];
        const double *answer = output->array.data;
        int64_t count = gb_elements(&output->array);
        double slack = 0;
        if (read_tolerance(scope, output->argument->atol, &slack))
            return gb_failure();
        if (is_default && has_floats(output))
            gb_default_tolerance(answer, count, model_for(self, output), self->allowed[i]);
        else
            for (int64_t j = 0; j < count; j++)
                self->allowed[i][j] = !has_floats(output)   ? slack
                                      : isfinite(answer[j]) ? atol + rtol * fabs(answer[j])
                                                            : 0;
    }
    return GB_OK;
}

static gb_status solve(solver *self) {
    gb_promise promise = self->exact.description->promise;
    GB_EACH (output, self->exact.outputs, self->exact.output_count)
        if (gb_allocate_tensor(self->memory, output, true) ||
            (!self->code &&
             gb_read_tensor(self->exact.description, &output->argument->expected, output)))
            return gb_failure();
    if (self->code && run_reference(self, &self->exact, promise != GB_EXACT))
        return gb_failure();
    return promise == GB_EXACT ? GB_OK : set_bounds(self);
}

/* The outputs have the kernel's types. */
static gb_status work_out(const gb_tensors *tensors, const gb_array *outputs, double *bounds) {
    g_autoptr(GPtrArray) memory = gb_new_memory();
    solver self = {.exact = *tensors,
                   .code = gb_first_source(&tensors->description->reference),
                   .memory = memory};
    memset(bounds, 0, gb_bounds_bytes(tensors));
    for (int i = 0; i < tensors->output_count && tensors->description->promise != GB_EXACT; i++) {
        self.allowed[i] = bounds;
        bounds += gb_elements(&outputs[i]);
    }
    gb_status status = solve(&self);
    gb_child_kill(&self.child);
    for (int i = 0; i < tensors->output_count && !status; i++)
        gb_convert_array(&self.exact.outputs[i].array, &outputs[i]);
    return status;
}

/* ---- Keeping them with the case ---- */

size_t gb_bounds_bytes(const gb_tensors *tensors) {
    size_t count = 0;
    GB_EACH (output, tensors->outputs, tensors->output_count)
        count += tensors->description->promise == GB_EXACT ? 0 : gb_elements(&output->array);
    return count * sizeof(double);
}

/* One after the other, from data, which may be NULL. Gives their bytes. */
static size_t lay_out_answers(const gb_tensors *tensors, char *data, gb_array *answers) {
    size_t bytes = 0;
    for (int i = 0; i < tensors->output_count; i++) {
        answers[i] = tensors->outputs[i].array;
        answers[i].data = data ? data + bytes : NULL;
        bytes += (gb_array_bytes(&answers[i]) + 7) / 8 * 8;
    }
    return bytes;
}

static gb_digest digest_of_inputs(const gb_case *problem) {
    gb_digest digest = {""};
    GB_EACH (input, problem->inputs, GB_MAX_INPUTS)
        digest = gb_digest_extend(
            digest, gb_digest_bytes(input->array.data, gb_array_bytes(&input->array)).hex);
    return digest;
}

/* A small step in place, as in gradient descent, may lie wholly within the bounds. Of few elements
 * that may be chance. */
static gb_status refuse_hidden_update(const gb_tensors *tensors, const gb_array *answers,
                                      const double *allowed) {
    for (int i = 0; i < tensors->output_count; allowed += gb_elements(&answers[i++])) {
        GB_EACH (input, tensors->inputs, tensors->input_count) {
            if (input->argument != tensors->outputs[i].argument)
                continue;
            int64_t changed = 0;
            bool shows = false;
            for (int64_t j = 0; j < gb_elements(&answers[i]) && !shows; j++) {
                double before = gb_array_at(&input->array, 0, j),
                       after = gb_array_at(&answers[i], 0, j);
                double step = fabs(after - before);
                changed += step > 0;
                shows = step > allowed[j] || !isnan(before) != !isnan(after);
            }
            if (!shows && changed >= FEW_ELEMENTS)
                return gb_refuse(
                    input->argument->formula.where,
                    "the reference changes it by less than the tolerance, so a kernel "
                    "that left it alone would pass; make the step larger, or give a smaller rtol "
                    "and atol");
        }
    }
    return GB_OK;
}

gb_status gb_derive_answers(gb_case *problem) {
    gb_tensors tensors;
    gb_array answers[GB_MAX_OUTPUTS];
    if (gb_tensors_of(problem, &tensors))
        return gb_failure();
    const size_t bytes[] = {[ANSWERS] = lay_out_answers(&tensors, NULL, answers),
                            [BOUNDS] = MAX(gb_bounds_bytes(&tensors), 1),
                            [INPUTS_DIGEST] = sizeof(gb_digest)};
    gb_input *derived = problem->derived;
    for (size_t i = 0; i < G_N_ELEMENTS(bytes); i++)
        if (gb_input_new(gb_vector(GB_U8, (int64_t)bytes[i]), &derived[i]))
            return gb_failure();
    *(gb_digest *)derived[INPUTS_DIGEST].array.data = digest_of_inputs(problem);
    lay_out_answers(&tensors, derived[ANSWERS].array.data, answers);
    if (work_out(&tensors, answers, derived[BOUNDS].array.data))
        return gb_failure();
    return tensors.description->promise == GB_EXACT
               ? GB_OK
               : refuse_hidden_update(&tensors, answers, derived[BOUNDS].array.data);
}

gb_status gb_give_answers(const gb_case *problem, gb_array *outputs) {
    gb_tensors tensors;
    gb_array answers[GB_MAX_OUTPUTS];
    const gb_input *derived = problem->derived;
    if (gb_tensors_of((gb_case *)problem, &tensors))
        return gb_failure();
    if (gb_first_source(&tensors.description->reference) &&
        !gb_digest_equal(*(gb_digest *)derived[INPUTS_DIGEST].array.data,
                         digest_of_inputs(problem)))
        return work_out(&tensors, outputs, outputs[GB_SCRATCH].data);
    lay_out_answers(&tensors, derived[ANSWERS].array.data, answers);
    for (int i = 0; i < tensors.output_count; i++)
        gb_array_pack(&answers[i], outputs[i].data);
    memcpy(outputs[GB_SCRATCH].data, derived[BOUNDS].array.data, gb_bounds_bytes(&tensors));
    return GB_OK;
}

void gb_give_bounds(void *state, const gb_array *expected, int output, double *allowed) {
    (void)state;
    const double *bounds = expected[GB_SCRATCH].data;
    for (int i = 0; i < output; i++)
        bounds += gb_elements(&expected[i]);
    memcpy(allowed, bounds, gb_elements(&expected[output]) * sizeof *allowed);
}
