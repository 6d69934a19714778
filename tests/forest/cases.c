#include "cases.h"

#include <stdlib.h>

#include "io/input.h"
#include "measure/reference.h"
#include "support/values.h"

static forest_case *start_case(const char *params) {
    forest_case *grown = gb_new(1, sizeof *grown);
    grown->name = params;
    grown->problem.params = values_from(forest_algorithm.params, params);
    return grown;
}

static forest_case *with_outputs(forest_case *grown) {
    assert_ok(forest_algorithm.outline(&grown->problem.params, &grown->outline));
    assert_ok(gb_outputs_new(&grown->outline, &grown->answer));
    return grown;
}

forest_case *new_case(const char *params, const float *table) {
    forest_case *grown = start_case(params);
    char note[GB_NOTE_SIZE];
    assert_ok(forest_generate(&grown->problem, note));
    const gb_array *input = &grown->problem.inputs[0].array;
    for (int64_t i = 0; table && i < input->rows * input->cols; i++)
        gb_value_store(input, i, table[i]);
    return with_outputs(grown);
}

forest_case *read_case(const char *params, const char *path) {
    forest_case *grown = start_case(params);
    char note[GB_NOTE_SIZE];
    assert_ok(forest_read_table(&grown->problem, path, note));
    return with_outputs(grown);
}

void free_case(forest_case *grown) {
    gb_outputs_free(&grown->answer);
    gb_input_free(&grown->problem.inputs[0]);
    gb_input_free(&grown->problem.derived[FOREST_CLASS_NAMES]);
    free(grown);
}

forest_case *solve(forest_case *grown) {
    gb_outputs early = gb_early_outputs(&grown->outline, &grown->answer);
    forest_reference.start(&grown->problem, grown->answer.arrays);
    do {
        assert_true(grown->iterations < grown->outline.iterations);
        assert_ok(forest_reference.step(&grown->problem, grown->answer.arrays));
        grown->digests[grown->iterations++] = gb_outputs_digest(&early);
    } while (!forest_reference.is_finished(&grown->problem, early.arrays));
    return grown;
}

double answer_at(const forest_case *grown, int output, int64_t row, int64_t col) {
    return gb_array_at(&grown->answer.arrays[output], row, col);
}

double metric_of(const forest_case *grown, const char *name) {
    gb_metric found[GB_MAX_METRICS] = {0};
    assert_ok(forest_reference.measure(&grown->problem, grown->answer.arrays, found));
    int i = 0;
    while (*found[i].name && strcmp(found[i].name, name) != 0)
        i++;
    return *found[i].name ? found[i].value : NAN;
}

static void repeat_and_compare(const forest_case *grown, forest_engine *engine) {
    gb_outputs got;
    assert_ok(gb_outputs_new(&grown->outline, &got));
    gb_outputs early = gb_early_outputs(&grown->outline, &got);
    assert_ok(forest_restart(engine));
    for (int i = 0; i < grown->iterations; i++) {
        assert_ok(forest_iterate(engine, i));
        assert_ok(forest_read(engine, early.arrays));
        if (!gb_digest_equal(gb_outputs_digest(&early), grown->digests[i]))
            fail_msg("%s: level %d differs", grown->name, i);
    }
    assert_ok(forest_read(engine, got.arrays));
    for (int i = 0; i < got.count; i++) {
        gb_diff_record diff;
        gb_diff_arrays(&got.arrays[i], &grown->answer.arrays[i], NULL, &diff);
        if (diff.mismatches)
            fail_msg("%s: %s differs at %d", grown->name, grown->outline.outputs[i].name,
                     (int)diff.first_mismatch);
    }
    gb_outputs_free(&got);
}

int64_t run_variant(forest_case *grown, gb_device *device, const char *settings) {
    gb_values chosen = values_from(forest_algorithm.variants->settings, settings);
    forest_engine engine;
    assert_ok(forest_open(&engine, &(gb_setup){device, &grown->problem, &chosen}));
    if (grown->iterations) {
        for (int repetition = 0; repetition < (engine.batch_count > 1 ? 2 : 1); repetition++)
            repeat_and_compare(grown, &engine);
    } else {
        for (int i = 0; i < grown->outline.iterations; i++)
            assert_ok(forest_iterate(&engine, i));
        assert_ok(forest_read(&engine, grown->answer.arrays));
    }
    assert_ok(gb_device_collect(device, NULL));
    return engine.batch_count;
}
