/* The calls of gpubench/device.h: on the cpu device, or on that of the argument: pocl, cuda or
 * opencl. */
#include <math.h>
#include <string.h>

#include "support/devices.h"
#include "support/test.h"

enum { COUNT = 6, BYTES = COUNT * sizeof(double) };

static gb_device_info info;
static const double values[COUNT] = {1, 2, 3, 4, 5, 6};

static const char scale_source[] =
    "#include \"portable.h\"\n"
    "KERNEL(1) scale(GLOBAL const double *from, GLOBAL double *to, double by, i64 add) {\n"
    "    to[GROUP_INDEX] = from[GROUP_INDEX] * by + (double)(add >> SHIFT);\n"
    "}\n";

static void scale_in_c(const gb_cpu_call *call) {
    const double *from = call->args[0].pointer;
    double *to = call->args[1].pointer;
    int64_t add = call->args[3].integer >> *(const int *)call->constants;
    to[call->group] = from[call->group] * call->args[2].real + (double)add;
}

static gb_status find_kernel(gb_device *device, const char *name, gb_kernel **kernel) {
    static const int shift = 40;
    static const gb_cpu_kernel kernels[] = {{"scale", scale_in_c}, {0}};
    gb_source source = {.file = "scale.cl",
                        .defines = (gb_define[]){{"SHIFT", shift}, {0}},
                        .cpu_kernels = kernels,
                        .cpu_constants = &shift};
    gb_program *program = NULL;
    assert_ok(gb_program_build(device, &source, &program));
    return gb_kernel_find(device, program, name, kernel);
}

/* to = from / 2 + 3 */
static gb_status scale(gb_device *device, gb_step step, gb_grid grid, const gb_buffer *from,
                       const gb_buffer *to) {
    gb_kernel *kernel = NULL;
    assert_ok(find_kernel(device, "scale", &kernel));
    const gb_arg args[] = {
        gb_arg_buffer(from), gb_arg_buffer(to), gb_arg_f64(0.5), gb_arg_i64(3LL << 40), {0}};
    return gb_launch(device, step, kernel, grid, args);
}

static gb_buffer *new_buffer(gb_device *device) {
    gb_buffer *buffer = NULL;
    assert_ok(gb_buffer_new(device, BYTES, &buffer));
    return buffer;
}

static void expect_values(const double *got, const double *expected) {
    for (int i = 0; i < COUNT; i++)
        assert_true(got[i] == expected[i]);
}

static void expect_contents(gb_device *device, const gb_buffer *buffer, const double *expected) {
    double got[COUNT];
    assert_ok(gb_read(device, buffer, got, BYTES));
    expect_values(got, expected);
}

static const double scaled[COUNT] = {3.5, 4, 4.5, 5, 5.5, 6};

static void strided_arrays_arrive_dense(void **state) {
    gb_array by_columns = {GB_F64, false, 2, 3, .row_stride = 1, .col_stride = 2, (void *)values};
    gb_buffer *buffer = NULL;
    assert_ok(gb_buffer_from(*state, &by_columns, &buffer));
    expect_contents(*state, buffer, (double[]){1, 3, 5, 2, 4, 6});
    assert_int_equal(gb_device_totals_of(*state)->device_bytes, BYTES);
}

static void poison_is_nan_and_a_fill_covers_the_buffer(void **state) {
    gb_buffer *buffer = new_buffer(*state);
    double got[COUNT];
    assert_ok(gb_poison(*state, buffer));
    assert_ok(gb_read(*state, buffer, got, BYTES));
    assert_true(isnan(got[0]) && isnan(got[COUNT - 1]));
    assert_ok(gb_fill(*state, (gb_step){.stage = "clear"}, buffer, 0));
    expect_contents(*state, buffer, (double[COUNT]){0});
}

/* A GPU refuses to, and gets a copy. */
static gb_buffer *wrap_values(gb_device *device, int64_t count) {
    gb_buffer *buffer = NULL;
    gb_array array = gb_vector(GB_F64, count);
    array.data = (void *)values;
    gb_status status = gb_buffer_wrap(device, values, gb_array_bytes(&array), &buffer);
    assert_int_equal(status, info.is_cpu ? GB_OK : GB_UNSUPPORTED);
    if (status)
        assert_ok(gb_buffer_from(device, &array, &buffer) || gb_device_collect(device, NULL));
    return buffer;
}

static void empty_buffers_and_transfers_are_no_error(void **state) {
    gb_buffer *buffer = NULL, *wrapped = wrap_values(*state, 0);
    void *pinned = NULL;
    assert_ok(gb_buffer_new(*state, 0, &buffer));
    assert_ok(gb_pinned_new(*state, 0, &pinned));
    assert_ok(gb_poison(*state, buffer));
    assert_ok(gb_upload(*state, (gb_step){.stage = "upload"}, buffer, pinned, 0));
    assert_ok(gb_read(*state, wrapped, pinned, 0));
    assert_int_equal(gb_device_pending(*state), 3);
    assert_fails(gb_read(*state, buffer, pinned, 1), GB_FAILED, "a buffer of 0");
}

static void a_held_kernel_reads_wrapped_memory_once_it_is_let_go(void **state) {
    gb_buffer *from = wrap_values(*state, COUNT), *to = new_buffer(*state);
    assert_ok(gb_device_hold(*state, true));
    assert_ok(scale(*state, (gb_step){.stage = "scale"}, (gb_grid){COUNT, 1}, from, to));
    assert_ok(gb_device_hold(*state, false));
    assert_ok(gb_device_flush_cache(*state));
    expect_contents(*state, to, scaled);
    assert_int_equal(gb_device_totals_of(*state)->device_bytes, info.is_cpu ? BYTES : 2 * BYTES);
}

static void events_order_three_queues_and_each_command_is_timed(void **state) {
    gb_device *device = *state;
    gb_buffer *from = new_buffer(device), *to = new_buffer(device);
    const gb_step steps[] = {{"up", 1, true, 7}, {"scale", 0, false, 0}, {"down", 2, true, 7}};
    void *pinned = NULL;
    assert_ok(gb_pinned_new(device, BYTES, &pinned));
    assert_ok(gb_queue_wait(device, 1, 0));
    assert_ok(gb_upload(device, steps[0], from, values, BYTES));
    assert_ok(gb_queue_wait(device, 0, gb_last_event(device)));
    assert_ok(scale(device, steps[1], (gb_grid){COUNT, 1}, from, to));
    assert_ok(gb_queue_wait(device, 2, gb_last_event(device)));
    assert_ok(gb_download(device, steps[2], to, pinned, BYTES));
    gb_event last = gb_last_event(device);
    assert_ok(gb_host_wait(device, last));
    expect_values(pinned, scaled);

    g_autoptr(GArray) timeline = GB_ARRAY_OF(gb_timed_step);
    assert_ok(gb_device_collect(device, timeline));
    assert_int_equal(timeline->len, LENGTH(steps));
    const gb_timed_step *timed = (const gb_timed_step *)timeline->data;
    assert_int_equal(timed[0].interval.start, 0);
    for (size_t i = 0; i < LENGTH(steps); i++) {
        assert_string_equal(timed[i].step.stage, steps[i].stage);
        assert_int_equal(timed[i].step.queue, steps[i].queue);
        assert_true(timed[i].interval.end >= timed[i].interval.start);
        assert_true(i == 0 || timed[i].interval.start >= timed[i - 1].interval.end);
    }
    assert_int_equal(gb_device_pending(device), 0);
    assert_ok(gb_host_wait(device, last));
}

static void a_sequence_replays_its_launches_in_order_as_one_command(void **state) {
    gb_device *device = *state;
    gb_buffer *buffer = new_buffer(device);
    gb_planned_launch launches[3];
    for (int i = 0; i < 3; i++) {
        launches[i] = (gb_planned_launch){.grid = {COUNT, 1},
                                          .args = {gb_arg_buffer(buffer), gb_arg_buffer(buffer),
                                                   gb_arg_f64(2), gb_arg_i64((int64_t)i << 40)}};
        assert_ok(find_kernel(device, "scale", &launches[i].kernel));
    }
    gb_sequence *sequence = NULL, *refused = NULL;
    assert_ok(gb_sequence_new(device, launches, 3, &sequence));
    launches[1].grid.groups = 0;
    assert_fails(gb_sequence_new(device, launches, 3, &refused), GB_UNSUPPORTED, "0 groups");
    assert_ok(gb_upload(device, (gb_step){.stage = "upload"}, buffer, values, BYTES));
    assert_ok(gb_device_collect(device, NULL));
    g_autoptr(GArray) timeline = GB_ARRAY_OF(gb_timed_step);
    for (int i = 0; i < 2; i++)
        assert_ok(gb_replay(device, (gb_step){.stage = "thrice"}, sequence));
    assert_ok(gb_device_collect(device, timeline));
    const gb_timed_step *steps = (const gb_timed_step *)timeline->data;
    assert_int_equal(timeline->len, 2);
    assert_true(steps[0].interval.start == 0 && steps[0].interval.end > 0);
    assert_true(steps[1].interval.start >= steps[0].interval.end);
    /* Each replay gives 8 x + 4. */
    expect_contents(device, buffer, (double[]){100, 164, 228, 292, 356, 420});
}

static void what_cannot_be_done_is_refused_and_not_queued(void **state) {
    gb_device *device = *state;
    gb_buffer *buffer = new_buffer(device), *huge = NULL;
    gb_kernel *kernel = NULL;
    gb_step step = {.stage = "trial"};
    assert_fails(gb_upload(device, step, buffer, values, BYTES + 1), GB_FAILED, "49 bytes");
    assert_fails(gb_fill(device, (gb_step){.stage = "trial", .queue = GB_QUEUES}, buffer, 0),
                 GB_FAILED, "no queue 3");
    assert_fails(scale(device, step, (gb_grid){0, 1}, buffer, buffer), GB_UNSUPPORTED, "0 groups");
    assert_fails(scale(device, step, (gb_grid){1, info.max_group_size + 1}, buffer, buffer),
                 GB_UNSUPPORTED, "stage trial");
    assert_fails(find_kernel(device, "absent", &kernel), GB_BUILD_FAILED, "kernel absent");
    assert_fails(gb_buffer_new(device, (size_t)1 << 50, &huge), GB_UNSUPPORTED, "device memory");
    assert_fails(gb_require_memory(device, 1, 0x1p64), GB_UNSUPPORTED, "in one buffer");
    assert_int_equal(gb_device_pending(device), 0);
}

static const char places_cl[] =
    "kernel void places(global float *out, char a, short b, int c, float d, local int *room) {\n"
    "    size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);\n"
    "    room[ROOM - 1] = c;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    out[(z * 6 + y) * 4 + x] = a * (int)x + b * (int)y + room[ROOM - 1] * (int)z + d;\n"
    "}\n";

static const char places_cu[] =
    "template <class T> __global__ void places(T *out, signed char a, short b, int c, T d) {\n"
    "    extern __shared__ int room[];\n"
    "    int x = blockIdx.x * 2 + threadIdx.x, y = blockIdx.y * 3 + threadIdx.y, z = blockIdx.z;\n"
    "    room[ROOM - 1] = c;\n"
    "    __syncthreads();\n"
    "    out[(z * 6 + y) * 4 + x] = a * x + b * y + room[ROOM - 1] * z + d;\n"
    "}\n";

static void a_verbatim_kernel_takes_a_cube_narrow_scalars_and_local_memory(void **state) {
    gb_device *device = *state;
    if (info.runs_c)
        skip();
    bool is_cuda = strcmp(info.backend, "cuda") == 0;
    size_t room = is_cuda ? info.most_local_bytes : 1024;
    const char *name = is_cuda ? "places<float>" : "places";
    gb_source source = {.file = is_cuda ? "places.cu" : "places.cl",
                        .text = is_cuda ? places_cu : places_cl,
                        .is_verbatim = true,
                        .options = text_of("-DROOM=%zu", room / sizeof(int)),
                        .entry = name};
    gb_program *program = NULL;
    gb_kernel *kernel = NULL;
    gb_buffer *buffer = NULL;
    float got[5][6][4];
    assert_ok(gb_program_build(device, &source, &program));
    assert_ok(gb_kernel_find(device, program, name, &kernel));
    assert_ok(gb_buffer_new(device, sizeof got, &buffer));
    gb_arg args[] = {gb_arg_buffer(buffer),
                     gb_arg_scalar(GB_I8, -1),
                     gb_arg_scalar(GB_I16, 300),
                     gb_arg_i32(-70000),
                     gb_arg_f32(0.5F),
                     gb_arg_local(room),
                     {0}};
    const gb_grid grid[] = {{2, 2}, {2, 3}, {5, 1}};
    gb_step step = {.stage = "places"};
    assert_ok(gb_launch_3d(device, step, kernel, grid, args));
    assert_ok(gb_read(device, buffer, got, sizeof got));
    for (int i = 0; i < 5 * 6 * 4; i++) {
        int x = i % 4, y = i / 4 % 6, z = i / 24;
        assert_true(got[z][y][x] == -x + 300 * y - 70000 * z + 0.5);
    }
    args[5] = gb_arg_local(info.most_local_bytes + 1);
    assert_fails(gb_launch_3d(device, step, kernel, grid, args), GB_UNSUPPORTED, "local memory");
}

static int open_with_kernel(void **state) {
    scratch_text("scale.cl", scale_source);
    return gb_device_open(gb_backend_named(info.backend), &info, scratch_path(""),
                          (gb_device **)state);
}

static int close_device(void **state) {
    gb_device_close(*state);
    return 0;
}

#define DEVICE_TEST(test) cmocka_unit_test_setup_teardown(test, open_with_kernel, close_device)

int main(int argc, char **argv) {
    bool is_pocl = argc > 1 && strcmp(argv[1], "pocl") == 0;
    if (argc == 1 ? !find_cpu(GB_ISA_PLAIN, &info)
        : is_pocl ? !find_pocl(&info)
                  : !find_nvidia(argv[1], &info))
        return skip_all(is_pocl ? NO_POCL : "there is no NVIDIA GPU");
    const struct CMUnitTest tests[] = {
        DEVICE_TEST(strided_arrays_arrive_dense),
        DEVICE_TEST(poison_is_nan_and_a_fill_covers_the_buffer),
        DEVICE_TEST(empty_buffers_and_transfers_are_no_error),
        DEVICE_TEST(a_held_kernel_reads_wrapped_memory_once_it_is_let_go),
        DEVICE_TEST(events_order_three_queues_and_each_command_is_timed),
        DEVICE_TEST(a_sequence_replays_its_launches_in_order_as_one_command),
        DEVICE_TEST(a_verbatim_kernel_takes_a_cube_narrow_scalars_and_local_memory),
        DEVICE_TEST(what_cannot_be_done_is_refused_and_not_queued),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
