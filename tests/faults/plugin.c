#include "plugin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "kernel.h"

#ifndef FACTOR
#define FACTOR 3
#endif

/* ---- The case and its reference ---- */

static gb_status outline(const gb_values *values, gb_outline *result) {
    int64_t n = gb_int(values, "n");
    bool decays = gb_is(values, "task", "decay");
    *result =
        (gb_outline){.iterations = decays ? 3 : 1,
                     .outputs = {{.name = "z", .shape = gb_vector(GB_F32, n), .is_state = decays}},
                     .least_bytes = (double)(n * gb_int(values, "bytes_each"))};
    return GB_OK;
}

static gb_status generate(gb_case *problem, char note[GB_NOTE_SIZE]) {
    int64_t n = gb_int(&problem->params, "n"), seed = gb_int(&problem->params, "seed");
    int64_t rows = gb_is(&problem->params, "task", "saxpy") ? 2 : 1;
    *note = '\0';
    if (gb_input_new(gb_matrix(GB_F32, rows, n), problem->inputs))
        return gb_failure();
    for (int64_t i = 0; i < rows * n; i++)
        ((float *)problem->inputs[0].array.data)[i] = (float)gb_uniform((gb_draw){seed, i, 0, 0});
    return GB_OK;
}

static void start(const gb_case *problem, gb_array *outputs) {
    memcpy(outputs->data, problem->inputs[0].array.data, gb_array_bytes(outputs));
}

static gb_status step(const gb_case *problem, gb_array *outputs) {
    const float *in = problem->inputs[0].array.data;
    float *z = outputs->data;
    bool clamps = gb_is(&problem->params, "task", "clamp");
    bool decays = gb_is(&problem->params, "task", "decay");
    for (int64_t i = 0, n = outputs->rows; i < n; i++)
        z[i] = clamps   ? fminf(in[i], 0.5F)
               : decays ? fmaf(z[i], 0.5F, in[i])
                        : fmaf(FACTOR, in[n + i], in[i]);
    return GB_OK;
}

/* ---- The variants ---- */

bool is(const faulty *self, const char *ways) {
    size_t length = strlen(self->how);
    for (const char *at = ways; (at = strstr(at, self->how)); at++)
        if ((at == ways || at[-1] == ' ') && (at[length] == ' ' || !at[length]))
            return true;
    return false;
}

static void work(const gb_cpu_call *call) {
    const gb_cpu_arg *args = call->args;
    for (int64_t i = 0; i <= args[1].integer; i++)
        work_on(i, (int)args[0].integer, args[1].integer, args[2].pointer, args[3].pointer,
                args[4].pointer);
}

gb_status launch(faulty *self, int mode, gb_buffer *from, gb_buffer *to) {
    gb_arg args[] = {gb_arg_i64(mode),  gb_arg_i64(self->n),        gb_arg_buffer(from),
                     gb_arg_buffer(to), gb_arg_buffer(self->spare), {0}};
    gb_grid grid = {self->n / GROUP + 1, GROUP};
    if (gb_device_about(self->device)->runs_c)
        grid = (gb_grid){1, 1};
    return gb_launch(self->device, (gb_step){.stage = "work"}, self->kernel, grid, args);
}

static gb_status saxpy(faulty *self, gb_buffer *to) {
    return launch(self, SAXPY, self->in, to);
}

static gb_status upload(faulty *self, gb_buffer *to, const void *from) {
    return gb_upload(self->device, (gb_step){.stage = "upload"}, to, from, 4 * self->n);
}

static gb_status compute_on_host(faulty *self) {
    gb_array z = gb_vector(GB_F32, self->n);
    z.data = self->host;
    return step(self->problem, &z);
}

static gb_status load_input(faulty *self) {
    gb_array input = self->problem->inputs[0].array;
    if (is(self, "wraps wrapped_reads_past wrapped_changes_input") &&
        gb_device_about(self->device)->is_cpu)
        return gb_buffer_wrap(self->device, input.data, gb_array_bytes(&input), &self->in);
    if (is(self, "one_arena")) {
        gb_array_pack(&input, self->host + self->n);
        input = gb_vector(GB_F32, 3 * self->n);
        input.data = self->host;
    }
    if (is(self, "streams uploads_once"))
        return gb_buffer_new(self->device, 8 * self->n, &self->in)
                   ? gb_failure()
                   : gb_fill(self->device, (gb_step){.stage = "clear"}, self->in, 0);
    if (is(self, "repacks repacks_and_warms_up repacks_and_keeps repacks_and_keeps_on_device")) {
        for (int64_t i = 0; i < 2 * self->n; i++)
            self->host[i] = ((const float *)input.data)[i % 2 * self->n + i / 2];
        input.data = self->host;
    }
    return gb_buffer_from(self->device, &input, &self->in);
}

static gb_status open_faulty(void *state, const gb_setup *setup) {
    static const gb_cpu_kernel kernels[] = {{"work", work}, {0}};
    faulty *self = state;
    gb_device *device = self->device = setup->device;
    self->problem = setup->problem;
    self->how = gb_text(setup->settings, "how");
    self->n = gb_int(&setup->problem->params, "n");
    self->host = calloc(3, 4 * self->n);
    sem_init(&self->ordered, 0, 0);
    sem_init(&self->done, 0, 0);
    gb_source source = {.file = "faulty.cl", .text = kernel_text, .cpu_kernels = kernels};
    gb_program *program = NULL;
    if (load_input(self) || gb_buffer_new(device, 4 * self->n, &self->out) ||
        gb_buffer_new(device, 4 * self->n, &self->spare) ||
        gb_program_build(device, &source, &program) ||
        gb_kernel_find(device, program, "work", &self->kernel))
        return gb_failure();
    gb_step clear = {.stage = "clear"};
    if (is(self, "zeroes_scratch_once keeps_by_key two_stages keeps_negated keeps_on_device "
                 "repacks_and_keeps_on_device zeroed_output_idles") &&
        (gb_fill(device, clear, self->spare, 0) || gb_fill(device, clear, self->out, 0)))
        return gb_failure();
    return is(self, "works_in_open warms_up") ? saxpy(self, self->out)
           : is(self, "repacks_and_warms_up") ? launch(self, PAIRS, self->in, self->spare)
           : is(self, "copies_from_open")     ? saxpy(self, self->spare)
           : is(self, "half_in_open")         ? launch(self, TRIPLE, self->in, self->spare)
           : is(self, "uploads_from_open")    ? compute_on_host(self)
           : is(self, "clamps_a_copy_once")   ? launch(self, COPY, self->in, self->out)
           : is(self, "pins")                 ? pin_input(self)
                                              : GB_OK;
}

static gb_status restart(void *state) {
    faulty *self = state;
    join_thread(self);
    self->put_off = 0;
    for (int i = 0; i < 8 && is(self, "mostly_in_restart"); i++)
        if (saxpy(self, self->out) || launch(self, NEGATE, self->out, self->spare))
            return gb_failure();
    if (is(self, "never_poisons warms_up idles zeroed_output_idles works_in_open clamps_once "
                 "clamps_a_copy_once"))
        return GB_OK;
    return is(self, "in_place clamps decays decays_in_read")
               ? upload(self, self->out, self->problem->inputs[0].array.data)
           : is(self, "in_place_by_kernel clamps_by_kernel")
               ? launch(self, COPY, self->in, self->out)
           : is(self, "works_in_restart")    ? saxpy(self, self->out)
           : is(self, "half_in_restart")     ? launch(self, TRIPLE, self->in, self->spare)
           : is(self, "copies_from_restart") ? saxpy(self, self->spare)
                                             : gb_poison(self->device, self->out);
}

static void spin(int64_t nanoseconds) {
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec < nanoseconds);
}

static gb_status keep_on_host(faulty *self, bool is_first, int mode) {
    if (!is_first)
        return upload(self, self->out, self->host);
    return launch(self, mode, self->in, self->out)
               ? gb_failure()
               : gb_download(self->device, (gb_step){.stage = "keep"}, self->out, self->host,
                             4 * self->n);
}

/* It computes again whenever the input's first value changes. */
static gb_status keep_by_key(faulty *self) {
    float key = *(const float *)self->problem->inputs[0].array.data;
    if (key != self->key && saxpy(self, self->spare))
        return gb_failure();
    self->key = key;
    return launch(self, COPY, self->spare, self->out);
}

static int mode_of(const faulty *self, int64_t call) {
    static const struct {
        const char *ways;
        int mode;
    } modes[] = {
        {"works_in_open works_in_restart works_in_read works_on_host", IDLE},
        {"in_place in_place_by_kernel", IN_PLACE},
        {"clamps clamps_by_kernel clamps_a_copy_once", CLAMP},
        {"decays decays_in_read", DECAY},
        {"finishes_in_read clamps_in_read", COPY},
        {"half_in_open half_in_restart", ADD_SPARE},
        {"repacks repacks_and_warms_up", PAIRS},
        {"rounds rounds_loosely", ROUNDS},
        {"writes_past", ONE_TOO_MANY},
        {"writes_before", WRITES_BEFORE},
        {"adds_past", ADDS_PAST},
        {"reads_past wrapped_reads_past", READS_PAST},
        {"reads_before", READS_BEFORE},
        {"expects_zeros zeroes_scratch_once", ADDS_SPARE},
        {"changes_input wrapped_changes_input", SPOILS_INPUT},
        {"zeros_loosely zeros_infinitely", ZEROS},
        {"lacks_tile_loosely", LACKS_TILE},
        {"flushes_small_values", FLUSHES},
    };
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        if (is(self, modes[i].ways))
            return modes[i].mode;
    bool slips =
        is(self, "slips") &&
        gb_uniform_below(
            (gb_draw){.seed = gb_int(&self->problem->params, "seed"), .index = call, .stream = 1},
            50) == 0;
    return slips                                               ? SLIPS
           : is(self, "idles zeroed_output_idles") && call > 0 ? IDLE
           : is(self, "later_zeros_loosely") && call > 0       ? ZEROS
                                                               : SAXPY;
}

static gb_status iterate(void *state, int iteration) {
    faulty *self = state;
    if (is(self, "decays_in_read") && iteration > 0) {
        self->put_off++;
        return GB_OK;
    }
    if (is(self, "one_arena"))
        return launch(self, ARENA, self->in, self->in);
    if (is(self, "mostly_in_restart"))
        return launch(self, NEGATE, self->spare, self->out);
    if (is(self, "keeps_by_key"))
        return keep_by_key(self);
    int64_t call = self->calls++;
    if (is(self, "dawdles_on_host"))
        spin(300000);
    if (is(self, "works_on_host uploads_from_host") && compute_on_host(self))
        return gb_failure();
    if (is(self, "uploads_from_host uploads_from_open"))
        return upload(self, self->out, self->host);
    if (is(self, "keeps_on_host repacks_and_keeps"))
        return keep_on_host(self, call == 0, is(self, "keeps_on_host") ? SAXPY : PAIRS);
    if (((is(self, "two_stages") || (is(self, "keeps_on_device") && call == 0)) &&
         saxpy(self, self->spare)) ||
        (is(self, "repacks_and_keeps_on_device") && call == 0 &&
         launch(self, PAIRS, self->in, self->spare)))
        return gb_failure();
    if (is(self, "copies_from_open copies_from_restart keeps_on_device repacks_and_keeps_on_device "
                 "two_stages"))
        return launch(self, COPY, self->spare, self->out);
    if (is(self, "keeps_negated"))
        return call == 0 && (saxpy(self, self->out) || launch(self, NEGATE, self->out, self->spare))
                   ? gb_failure()
                   : launch(self, NEGATE, self->spare, self->out);
    if ((is(self, "streams") || (is(self, "uploads_once") && call == 0)) &&
        gb_upload(self->device, (gb_step){.stage = "upload"}, self->in,
                  self->problem->inputs[0].array.data, 8 * self->n))
        return gb_failure();
    if (is(self, "clamps_once"))
        return launch(self, CLAMP, self->in, self->in);
    return is(self, "strays strays_from_a_fork strays_in_a_pool joins")
               ? launch_with_stray(self)
               : launch(self, mode_of(self, call), self->in, self->out);
}

static gb_status finish_on_host(faulty *self, float *z) {
    const float *y = (const float *)self->problem->inputs[0].array.data + self->n;
    if (gb_read(self->device, self->out, z, 4 * self->n))
        return gb_failure();
    for (int64_t i = 0; i < self->n; i++)
        z[i] = fmaf(3, y[i], z[i]);
    spin(100000);
    return GB_OK;
}

static gb_status read_z(void *state, gb_array *outputs) {
    faulty *self = state;
    join_thread(self);
    if (is(self, "works_on_host")) {
        memcpy(outputs->data, self->host, 4 * self->n);
        return GB_OK;
    }
    for (; self->put_off; self->put_off--)
        if (launch(self, DECAY, self->in, self->out))
            return gb_failure();
    if (is(self, "finishes_in_read"))
        return finish_on_host(self, outputs->data);
    if (is(self, "works_in_read") && saxpy(self, self->out))
        return gb_failure();
    float *z = outputs->data;
    gb_status status = gb_read(
        self->device, is(self, "clamps_once one_arena") ? self->in : self->out, z, 4 * self->n);
    for (int64_t i = 0; i < self->n && is(self, "clamps_in_read"); i++)
        z[i] = fminf(z[i], 0.5F);
    return status;
}

static void close_faulty(void *state) {
    faulty *self = state;
    join_thread(self);
    self->is_closing = true;
    join_thread(self);
    free(self->host);
}

static void bounds(void *state, const gb_array *expected, int output, double *allowed) {
    const faulty *self = state;
    for (int64_t i = 0; i < self->n; i++)
        allowed[i] = is(self, "zeros_infinitely")       ? INFINITY
                     : is(self, "flushes_small_values") ? 2
                     : strstr(self->how, "loosely")     ? 10
                                                    : 1e-6 * gb_array_at(&expected[output], i, 0);
}

static const gb_param settings[] = {{.name = "how", .kind = GB_TEXT, .preset = "plain"}, {0}};

#define FUNCTIONS                                                                                  \
    .settings = settings, .state_size = sizeof(faulty), .open = open_faulty, .restart = restart,   \
    .iterate = iterate, .read = read_z, .close = close_faulty

static const gb_variant variants[] = {
    {.name = "exact", .promise = GB_EXACT, FUNCTIONS},
    {.name = "bounded", .promise = GB_TOLERANCE, .bounds = bounds, FUNCTIONS},
    {0},
};

static const gb_param params[] = {
    {.name = "task", .kind = GB_CHOICE, .choices = "saxpy, clamp, decay", .preset = "saxpy"},
    {.name = "n", .kind = GB_INT, .min = 1, .max = 1 << 28, .preset = "4096"},
    {.name = "bytes_each", .kind = GB_INT, .max = 1 << 30, .preset = "12"},
    {.name = "seed", .kind = GB_INT, .max = 1 << 30, .preset = "1"},
    {0},
};

static const gb_algorithm algorithm = {.name = "faulty",
                                       .params = params,
                                       .variants = variants,
                                       .reference =
                                           &(const gb_reference){.start = start, .step = step},
                                       .outline = outline,
                                       .generate = generate};

const gb_plugin gpubench_plugin = {
    .interface_version = 1,
    .algorithms = (const gb_algorithm *const[]){&algorithm, &reductions, &scaling, NULL}};
