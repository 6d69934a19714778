/* Makes sum.cu the variant `mine` of the algorithm reduce. */
#include <float.h>
#include <math.h>

#include <gpubench/plugin.h>

size_t sum_scratch_bytes(void);
int launch_sum(const float *values, size_t count, void *scratch, float *total, void *stream);

typedef struct {
    gb_device *device;
    gb_array values;
    gb_buffer *input, *scratch, *total;
} wrapper;

/* Nothing here is timed. */
static gb_status open_sum(void *state, const gb_setup *setup) {
    const gb_values *params = &setup->problem->params;
    if (!gb_is(params, "op", "sum") || !gb_is(params, "type", "f32") ||
        gb_is(params, "no_diag", "true") || *gb_text(params, "block"))
        return gb_fail(GB_UNSUPPORTED, "it sums whole matrices of f32");
    wrapper *self = state;
    *self = (wrapper){.device = setup->device, .values = setup->problem->inputs[0].array};
    /* The order does not matter to a sum, so columns that lie dense can go as they are. */
    if (self->values.row_stride == 1 && self->values.col_stride == self->values.rows) {
        self->values = gb_matrix(GB_F32, self->values.cols, self->values.rows);
        self->values.data = setup->problem->inputs[0].array.data;
    }
    if (gb_buffer_from(self->device, &self->values, &self->input) ||
        gb_buffer_new(self->device, sum_scratch_bytes(), &self->scratch))
        return gb_failure();
    return gb_buffer_new(self->device, sizeof(float), &self->total);
}

static gb_status restart(void *state) {
    return gb_poison(((wrapper *)state)->device, ((wrapper *)state)->total);
}

static gb_status launch(void *state, void *stream) {
    wrapper *self = state;
    int error = launch_sum(gb_buffer_native(self->input), self->values.rows * self->values.cols,
                           gb_buffer_native(self->scratch), gb_buffer_native(self->total), stream);
    return error ? gb_fail(GB_FAILED, "launch_sum gave CUDA's error %d", error) : GB_OK;
}

static gb_status iterate(void *state, int iteration) {
    (void)iteration;
    return gb_call(((wrapper *)state)->device, (gb_step){.stage = "sum"}, launch, state);
}

static gb_status read_total(void *state, gb_array *outputs) {
    wrapper *self = state;
    return gb_read(self->device, self->total, outputs[0].data, sizeof(float));
}

/* A value meets two roundings in floats, and the total a third. The right answer was rounded too,
 * and the additions in doubles come to less than one more. */
static void bounds(void *state, const gb_array *expected, int output, double *allowed) {
    (void)expected, (void)output;
    const gb_array *values = &((wrapper *)state)->values;
    double magnitudes = 0;
    for (int64_t row = 0; row < values->rows; row++)
        for (int64_t col = 0; col < values->cols; col++)
            magnitudes += fabs(gb_array_at(values, row, col));
    *allowed = 5 * (FLT_EPSILON / 2) * magnitudes;
}

static const gb_variant variants[] = {
    {.name = "mine",
     .help = "an existing CUDA kernel",
     .promise = GB_TOLERANCE,
     .backends = "cuda",
     .state_size = sizeof(wrapper),
     .open = open_sum,
     .restart = restart,
     .iterate = iterate,
     .read = read_total,
     .bounds = bounds},
    {0},
};

static const gb_extension extensions[] = {{"reduce", variants}, {0}};

const gb_plugin gpubench_plugin = {.interface_version = GB_INTERFACE_VERSION,
                                   .extensions = extensions};
