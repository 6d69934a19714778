#include <math.h>

#include "base/text.h"
#include "report/sample_database.h"
#include "results/samples.h"
#include "support/shell.h"
#include "support/test.h"

enum { CPU = 1, CUDA = 4, ITERATIONS = 10, WRONG_UNIT = 7771 };

static gb_measurement_record result(const char *variant, int device, int n, int64_t unit) {
    gb_measurement_record record =
        sample_measurement(variant, &sample_devices[device], ITERATIONS, unit);
    record.problem.name = text_of("kmeans/n=%d/k=4", n);
    record.problem.parameters = text_of("{\"n\":%d,\"k\":4}", n);
    record.least_bytes = 1000.0 * n;
    record.operations = 4000.0 * n;
    record.arithmetic = "f32";
    record.objective = "inertia";
    g_array_set_size(record.metrics, 0);
    g_array_set_size(record.diffs, 0);
    for (int i = 0; i < ITERATIONS; i++) {
        gb_append(record.metrics, &(gb_metric_record){"inertia", i, 100 + ldexp(800, -2 * i)});
        gb_append(record.diffs,
                  &(gb_diff_record){0, GB_NONE, i, "centroids", .first_mismatch = GB_NONE});
    }
    for (int process = 1; process < 3; process++)
        gb_append(
            record.processes,
            &(gb_process_record){.process = process,
                                 .median = record.median + (2 * process - 3) * (double)unit / 10,
                                 .device_bytes = 1 << 20});
    return record;
}

static void make_tolerant(gb_measurement_record *record, int device) {
    record->promise = "tolerance";
    record->digest = text_of("%032d", device);
    gb_diff_record *diffs = (gb_diff_record *)record->diffs->data;
    for (int i = 1; i < ITERATIONS && device != CUDA; i++) {
        diffs[i].max_relative = 1e-7 * device * i;
        diffs[i].max_ulps = device * i;
    }
}

static void make_wrong(gb_measurement_record *record) {
    record->result = GB_RESULT_WRONG;
    record->message = "iteration 3: centroids[1] is 2, not 3";
    record->digest = "ffffffffffffffffffffffffffffffff";
}

static void add_ceilings(gb_store *store) {
    int64_t run_id = begin_sample_run(store, "ceilings");
    for (int i = 0; i < 2; i++) {
        gb_measurement_record record = sample_measurement("probe", &sample_devices[CUDA], 1, 100);
        record.ceiling_of = i ? "f32" : "memory";
        record.problem.algorithm = "ceilings";
        record.problem.name = text_of("ceilings/probe=%s", record.ceiling_of);
        record.least_bytes = 3000.0 * (double)record.median;
        record.operations = 60000.0 * (double)record.median;
        add_sample(store, run_id, &record);
    }
    assert_ok(gb_store_end_run(store, run_id, 0));
}

static void add_history(gb_store *store) {
    for (int run = 2; run <= 13; run++) {
        int64_t run_id = begin_sample_run(store, run == 9 ? "before" : run == 10 ? "after" : NULL);
        gb_measurement_record record =
            result("fused", CUDA, 4096, (run < 10 ? 480 : 600) + run % 2);
        add_sample(store, run_id, &record);
        assert_ok(gb_store_end_run(store, run_id, 0));
    }
}

static void add_rich_run(gb_store *store) {
    static const char *const variants[] = {"fused", "buffered", "three_stage", "atomic"};
    static const int64_t units[SAMPLE_DEVICE_COUNT] = {2400000, 90000, 400000, 900, 600};
    int64_t run_id = begin_sample_run(store, "rich");
    for (int n = 1024; n <= 16384; n *= 4) {
        for (int v = 0; v < (n == 4096 ? 4 : 1); v++) {
            for (int d = v > 0; d < SAMPLE_DEVICE_COUNT; d++) {
                bool is_wrong = (v == 3 && d == CUDA) || (n == 16384 && d == CPU);
                gb_measurement_record record =
                    result(d ? variants[v] : "reference", d, n,
                           is_wrong ? WRONG_UNIT : units[d] * (v + 1) * n / 4096);
                if (v == 3)
                    make_tolerant(&record, d);
                if (is_wrong)
                    make_wrong(&record);
                add_sample(store, run_id, &record);
            }
        }
    }
    assert_ok(gb_store_end_run(store, run_id, 1));
}

static void add_imported_run(gb_store *store) {
    static const gb_device_info device = {.id = "imported", .backend = "imported", .name = "host"};
    int64_t run_id = begin_sample_run(store, "imported");
    for (int i = 1; i <= 2; i++) {
        gb_measurement_record record = sample_measurement("gbench", &device, 1, 100 * i);
        record.problem = (gb_case_record){.algorithm = "BM_copy", .name = text_of("BM_copy/%d", i)};
        record.promise = GB_UNCHECKED;
        record.origin = GB_ORIGIN_TOOL;
        record.digest = NULL;
        g_array_set_size(record.datapoints, 0);
        g_array_set_size(record.diffs, 0);
        g_array_set_size(record.metrics, 0);
        add_sample(store, run_id, &record);
    }
    assert_ok(gb_store_end_run(store, run_id, 0));
}

static void add_awkward_sweep(gb_store *store) {
    static const char markup[] = "<script>alert(1)</script>";
    static const gb_device_info device = {
        .id = "cuda:0", .backend = "cuda", .name = "=<script>_`x`"};
    int64_t run_id = begin_sample_run(store, "awkward");
    for (int i = 0; i < 6; i++) {
        gb_measurement_record record = result(i % 2 ? markup : AWKWARD_TEXT, CUDA, 4096, 100 + i);
        record.device = &device;
        record.problem.algorithm = AWKWARD_TEXT;
        record.problem.name = text_of("%s/`touch ran`%%d=%d", AWKWARD_TEXT, i / 2);
        record.problem.parameters = text_of("{\"`touch ran`%%d\":%d}", i / 2);
        record.input_path = record.message = AWKWARD_TEXT;
        record.objective = markup;
        for (size_t j = 0; j < record.datapoints->len; j += 3)
            gb_copy_text(g_array_index(record.datapoints, gb_datapoint_record, j).stage,
                         GB_NAME_SIZE, AWKWARD_TEXT);
        for (size_t j = 0; j < record.metrics->len; j++)
            gb_copy_text(g_array_index(record.metrics, gb_metric_record, j).name, GB_NAME_SIZE,
                         markup);
        gb_append(record.metrics, &(gb_metric_record){"unknown", GB_NONE, NAN});
        gb_append(record.metrics, &(gb_metric_record){"endless", GB_NONE, INFINITY});
        record.result = i == 5 ? GB_RESULT_WRONG : GB_RESULT_OK;
        add_sample(store, run_id, &record);
    }
}

void make_sweep_database(const char *path, int sizes) {
    static const char *const settings[] = {"{\"ts\":8}", "{}", "{\"ts\":32}"};
    gb_store *store = open_scratch_store(path);
    int64_t run_id = begin_sample_run(store, NULL);
    for (int n = 1024; n < 1024 << sizes; n *= 2) {
        const int64_t units[] = {2000, 1000, n == 1024 ? 1020 : 500};
        for (size_t i = 0; i < LENGTH(settings); i++) {
            gb_measurement_record record = result("tiled", CUDA, n, units[i]);
            record.settings = settings[i];
            record.launch_shape = text_of("{\"ts\":%d}", 8 << i);
            add_sample(store, run_id, &record);
        }
    }
    assert_ok(gb_store_end_run(store, run_id, 0));
    gb_store_close(store);
}

int make_rich_database(void **state) {
    gb_store *store = open_scratch_store("results/gpubench.db");
    add_ceilings(store);
    add_history(store);
    add_rich_run(store);
    add_imported_run(store);
    add_awkward_sweep(store);
    add_awkward_run(store);
    gb_store_close(store);
    assert_string_equal(ask("results/gpubench.db",
                            "UPDATE measurements SET median_ns = 0.35, median_low_ns = 0.34, "
                            "median_high_ns = 0.36 WHERE variant = 'gbench' AND median_ns < 2000;"
                            "UPDATE processes SET median_ns = 0.35 WHERE measurement_id IN (SELECT "
                            "id FROM measurements WHERE median_ns < 1)"),
                        "");
    return enter_scratch_folder(state);
}
