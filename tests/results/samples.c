#include "results/samples.h"

#include <math.h>

#include <sqlite3.h>

#include "base/text.h"
#include "support/test.h"

#define XEON "Intel(R) Xeon(R) Platinum 8480C CPU @ 2.00GHz"
#define H100 "NVIDIA H100 80GB HBM3"

const gb_device_info sample_devices[SAMPLE_DEVICE_COUNT] = {
    {.id = "reference", .backend = "reference", .name = XEON, .is_cpu = true, .runs_c = true},
    {.id = "cpu",
     .backend = "cpu",
     .name = XEON,
     .is_cpu = true,
     .runs_c = true,
     .isa = GB_ISA_AVX2},
    {.id = "opencl:0", .backend = "opencl", .name = "pthread", .platform = "PoCL", .is_cpu = true},
    {.id = "opencl:1", .backend = "opencl", .name = H100, .platform = "NVIDIA CUDA"},
    {.id = "cuda:0",
     .backend = "cuda",
     .name = H100,
     .driver = "580.65",
     .memory_bytes = 80ULL << 30},
};

gb_store *open_scratch_store(const char *name) {
    gb_store *store = NULL;
    assert_ok(gb_store_open(scratch_path(name), GB_STORE_WRITE, &store));
    return store;
}

int64_t begin_sample_run(gb_store *store, const char *label) {
    const gb_run_record run = {.label = label,
                               .command = "gpubench run --suite kmeans --device all",
                               .host = "node1",
                               .environment = "{\"OMP_NUM_THREADS\":\"2\"}",
                               .threads = 2,
                               .processes = GB_NONE,
                               .flushes_cache = true};
    int64_t run_id = 0;
    assert_ok(gb_store_begin_run(store, &run, &run_id));
    return run_id;
}

static void add_repetition(gb_measurement_record *record, int repetition, bool believed,
                           int64_t unit) {
    int64_t now = 0;
    for (int i = 0; i < record->iterations; i++) {
        int64_t span = (10 + i + repetition) * unit;
        const gb_datapoint_record points[] = {
            {0, repetition, i, "upload", 1, 0, now, 4 * unit, .is_transfer = true},
            {0, repetition, i, "upload", 1, 1, now + 4 * unit, 4 * unit, .is_transfer = true},
            {0, repetition, i, "assign", 0, GB_NONE, now + 4 * unit, span - 4 * unit,
             .is_transfer = false},
        };
        for (size_t j = 0; j < sizeof points / sizeof *points; j++)
            gb_append(record->datapoints, &points[j]);
        now += span;
    }
    gb_append(record->repetitions, &(gb_repetition_record){.repetition = repetition,
                                                           .span = (double)now,
                                                           .host_span = now + unit,
                                                           .believed = believed,
                                                           .clock_mhz = 1980,
                                                           .memory_clock_mhz = GB_NONE,
                                                           .celsius = GB_NONE,
                                                           .held = true});
}

gb_measurement_record sample_measurement(const char *variant, const gb_device_info *device,
                                         int iterations, int64_t unit) {
    gb_measurement_record record = {
        .problem = {"kmeans", SAMPLE_CASE, "{\"n\":1048576,\"type\":\"f32\"}", "1234abcd", 7},
        .device = device,
        .input_note = "generated",
        .variant = variant,
        .promise = "exact",
        .digest = "0123456789abcdef0123456789abcdef",
        .iterations = iterations,
        .gate_threshold = NAN,
        .least_bytes = 16777216.0 * iterations,
        .processes = GB_ARRAY_OF(gb_process_record),
        .repetitions = GB_ARRAY_OF(gb_repetition_record),
        .datapoints = GB_ARRAY_OF(gb_datapoint_record),
        .diffs = GB_ARRAY_OF(gb_diff_record),
        .metrics = GB_ARRAY_OF(gb_metric_record),
    };
    for (int repetition = 0; repetition < 3; repetition++)
        add_repetition(&record, repetition, true, unit);
    add_repetition(&record, 3, false, 1000 * unit);
    const gb_repetition_record *repetitions =
        (const gb_repetition_record *)record.repetitions->data;
    record.median_low = repetitions[0].span;
    record.median = repetitions[1].span;
    record.median_high = repetitions[2].span;
    gb_append(record.processes, &(gb_process_record){0,
                                                     record.median,
                                                     "precise",
                                                     5000,
                                                     600,
                                                     70,
                                                     1 << 20,
                                                     3 << 20,
                                                     {GB_TIMER_EVENTS, 1, 850, 2100}});
    gb_append(record.diffs,
              &(gb_diff_record){0, GB_NONE, 0, "centroids", .first_mismatch = GB_NONE});
    gb_append(record.metrics, &(gb_metric_record){"inertia", 0, 2e6});
    gb_append(record.metrics, &(gb_metric_record){"inertia", GB_NONE, 3503578.0 / 3});
    return record;
}

void add_sample(gb_store *store, int64_t run_id, gb_measurement_record *record) {
    assert_ok(gb_store_add_measurement(store, run_id, record));
    gb_free_details(record);
}

/* Its times stay in the record: the store and the reports must keep them out of sight. */
static void spoil(gb_measurement_record *record, gb_result result) {
    record->result = result;
    record->message = "kernel.cl:3: error: expected ';'\n  int x\n       ^";
    record->digest = NULL;
    g_array_set_size(record->metrics, 0);
    if (result == GB_RESULT_WRONG) {
        record->message = "centroids differ in iteration 3";
        gb_append(record->diffs, &(gb_diff_record){0, GB_NONE, 3, "centroids", INFINITY, INFINITY,
                                                   INFINITY, 0, 2, 5});
    }
}

int64_t add_full_run(gb_store *store, const char *label) {
    static const char *const variants[] = {"fused", "buffered", "three_stage", "atomic"};
    static const int64_t units[SAMPLE_DEVICE_COUNT] = {2500000, 90000, 400000, 900, 600};
    static const gb_result results[][SAMPLE_DEVICE_COUNT] = {
        [1] = {[2] = GB_RESULT_TIMEOUT},
        [2] = {[3] = GB_RESULT_BUILD_FAILED},
        [3] = {GB_RESULT_UNSUPPORTED, GB_RESULT_CRASHED, [4] = GB_RESULT_WRONG},
    };
    int64_t run_id = begin_sample_run(store, label);
    for (int v = 0; v < 4; v++) {
        for (int d = 0; d < SAMPLE_DEVICE_COUNT; d++) {
            gb_measurement_record record =
                sample_measurement(variants[v], &sample_devices[d], 10, units[d] * (v + 1));
            if (v == 1)
                record.settings = "{\"chunk\":65536}";
            if (results[v][d] != GB_RESULT_OK)
                spoil(&record, results[v][d]);
            add_sample(store, run_id, &record);
        }
    }
    assert_ok(gb_store_end_run(store, run_id, 1));
    return run_id;
}

int64_t add_awkward_run(gb_store *store) {
    gb_device_info device = {.id = "cuda:0", .backend = "cuda", .name = "`x`\"%d\n<&#x"};
    int64_t run_id = begin_sample_run(store, AWKWARD_TEXT);
    for (gb_result result = GB_RESULT_OK; result <= GB_RESULT_WRONG; result++) {
        gb_measurement_record record = sample_measurement(AWKWARD_TEXT, &device, 2, 1000);
        record.problem.name = "../" AWKWARD_TEXT;
        record.result = result;
        record.message = record.input_path = AWKWARD_TEXT;
        gb_append(record.metrics, &(gb_metric_record){"not\xff", GB_NONE, NAN});
        add_sample(store, run_id, &record);
    }
    assert_ok(gb_store_end_run(store, run_id, 1));
    return run_id;
}

static char answer[1 << 14];

static int add_to_answer(void *context, int count, char **values, char **names) {
    (void)context, (void)names;
    for (int i = 0; i < count; i++)
        gb_append_text(answer, sizeof answer, "%s%c", values[i] ? values[i] : "NULL",
                       i + 1 < count ? '|' : '\n');
    return 0;
}

const char *ask(const char *name, const char *sql) {
    sqlite3 *db = NULL;
    answer[0] = '\0';
    if (sqlite3_open(scratch_path(name), &db) || sqlite3_exec(db, sql, add_to_answer, NULL, NULL))
        gb_append_text(answer, sizeof answer, "error: %s", sqlite3_errmsg(db));
    sqlite3_close(db);
    return answer;
}
