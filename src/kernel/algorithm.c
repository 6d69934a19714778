/* A description as an algorithm, which the runner treats like any other. */
#include <inttypes.h>
#include <math.h>

#include "kernel/algorithm.h"

/* Tensor cores, which 16 bits suggest, have no measured ceiling. */
static gb_resource arithmetic_of(const gb_description *self) {
    gb_resource arithmetic = GB_NO_RESOURCE;
    GB_EACH (argument, self->arguments, self->argument_count) {
        if (argument->type == GB_F16 || argument->type == GB_BF16)
            return GB_NO_RESOURCE;
        if (gb_is_read(argument) && gb_type_precision(argument->type) && arithmetic != GB_FLOPS_32)
            arithmetic = argument->type == GB_F32 ? GB_FLOPS_32 : GB_FLOPS_64;
    }
    return arithmetic;
}

static gb_status read_amount(gb_scope *scope, gb_formula formula, double *amount) {
    if (gb_evaluate(scope, formula, amount, 1))
        return gb_failure();
    return *amount >= 0 && isfinite(*amount)
               ? GB_OK
               : gb_fail(GB_BAD_INPUT, "%s cannot be %g", formula.where, *amount);
}

static gb_status make_outline(const gb_values *params, gb_outline *outline) {
    gb_tensors tensors;
    if (gb_shape_tensors(params, &tensors))
        return gb_failure();
    const gb_description *self = tensors.description;
    *outline =
        (gb_outline){.iterations = 1,
                     .arithmetic = self->operations.text ? arithmetic_of(self) : GB_NO_RESOURCE,
                     .scratch_bytes = gb_bounds_bytes(&tensors)};
    GB_EACH (input, tensors.inputs, tensors.input_count)
        outline->least_bytes += (double)gb_array_bytes(&input->array);
    for (int i = 0; i < tensors.output_count; i++) {
        const gb_tensor *output = &tensors.outputs[i];
        outline->outputs[i] = (gb_output){.name = output->argument->name, .shape = output->array};
        outline->least_bytes += (double)gb_array_bytes(&output->array);
    }
    g_autoptr(gb_scope) scope = gb_scope_new(params, NULL);
    return read_amount(scope, self->operations, &outline->operations)
               ? gb_failure()
               : read_amount(scope, self->bytes, &outline->least_bytes);
}

static gb_status list_files(const gb_case *problem, gb_case_file files[GB_MAX_FILES]) {
    gb_tensors tensors;
    if (gb_tensors_of((gb_case *)problem, &tensors))
        return gb_failure();
    if (tensors.input_count > GB_MAX_FILES)
        return gb_fail(GB_UNSUPPORTED, "it has more than %d inputs", GB_MAX_FILES);
    GB_EACH (input, tensors.inputs, tensors.input_count)
        *files++ = (gb_case_file){.role = input->argument->name, .array = input->array};
    return GB_OK;
}

static void start(const gb_case *problem, gb_array *outputs) {
    (void)problem, (void)outputs;
}

/* A row and a column say enough of fewer dimensions. */
static void locate(const gb_case *problem, const gb_array *outputs, int output, int64_t index,
                   char *text, size_t size) {
    (void)outputs;
    gb_tensors tensors;
    if (gb_shape_tensors(&problem->params, &tensors) || tensors.outputs[output].rank < 3)
        return;
    const gb_tensor *tensor = &tensors.outputs[output];
    int64_t stride = gb_elements(&tensor->array);
    for (int i = 0; i < tensor->rank; i++) {
        stride /= tensor->shape[i];
        gb_append_text(text, size, "%s%" PRId64 "%s", i ? ", " : "at [",
                       index / stride % tensor->shape[i], i + 1 == tensor->rank ? "]" : "");
    }
}

static const gb_reference reference = {.start = start, .step = gb_give_answers, .locate = locate};

static gb_variant make_variant(gb_description *self, const gb_kernel_variant *described) {
    gb_variant variant = gb_kernel_runner();
    variant.name = described->name;
    variant.promise = self->promise;
    variant.settings = described->settings;
    variant.bounds = gb_give_bounds;
    variant.waits_for_host = g_strcmp0(described->sources[GB_PYTHON].arrays, "jax") == 0;
    variant.backends = variant.help = "";
    GB_EACH (code, described->sources, GB_LANGUAGES) {
        if (!code->name)
            continue;
        variant.backends = gb_join(variant.backends, ",",
                                   code->language == GB_PYTHON ? described->backends
                                                               : gb_backend_for(code->language));
        variant.help = gb_join(variant.help, ", ", gb_join(code->entry, " in ", code->name));
    }
    return variant;
}

void gb_make_algorithm(gb_description *self) {
    gb_variant *variants = gb_keep(self->memory, gb_new(self->variants->len + 1, sizeof *variants));
    self->algorithm = (gb_algorithm){.name = self->algorithm.name,
                                     .help = self->where,
                                     .params = self->params,
                                     .variants = variants,
                                     .reference = &reference,
                                     .outline = make_outline,
                                     .generate = gb_fill_inputs,
                                     .generate_rare = gb_fill_with_tails,
                                     .derive = gb_derive_answers,
                                     .list_files = list_files};
    GB_EACH_IN (const gb_kernel_variant, described, self->variants)
        *variants++ = make_variant(self, described);
}

gb_description *gb_described(const gb_algorithm *algorithm) {
    return algorithm->reference == &reference ? (gb_description *)algorithm : NULL;
}
