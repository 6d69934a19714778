#include "checking.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "measure/reference.h"
#include "plan/section.h"

gb_status start_variant(open_variant *self, const test_case *of, const gb_device_info *device,
                        const char *variant, const char *settings) {
    const gb_variant *found = kmeans_algorithm.variants;
    while (strcmp(found->name, variant) != 0)
        found++;
    *self = (open_variant){
        .of = of,
        .variant = found,
        .name = text_of("%s [%s] on %s, %s", variant, settings, device->id, of->name),
        .settings = values_from(found->settings, settings),
        .device = open_device(device),
        .state = gb_new(1, found->state_size)};
    return found->open(self->state, &(gb_setup){self->device, &of->problem, &self->settings});
}

void close_variant(open_variant *self) {
    gb_device_close(self->device);
    free(self->state);
}

static void compare(const open_variant *self, int iteration, int output, const gb_array *got,
                    const gb_array *expected) {
    double *allowed = NULL;
    if (self->variant->promise != GB_EXACT && output == KMEANS_CENTROIDS) {
        allowed = gb_new(got->rows * got->cols, sizeof *allowed);
        self->variant->bounds(self->state, expected, output, allowed);
    }
    gb_diff_record diff;
    gb_diff_arrays(got, &expected[output], allowed, &diff);
    free(allowed);
    int64_t row = diff.first_mismatch / got->cols, col = diff.first_mismatch % got->cols;
    if (diff.mismatches)
        fail_msg("%s, iteration %d: %s[%" PRId64 ", %" PRId64 "] is %a, not %a (%" PRId64 " wrong)",
                 self->name, iteration, self->of->outline.outputs[output].name, row, col,
                 gb_array_at(got, row, col), gb_array_at(&expected[output], row, col),
                 diff.mismatches);
}

void check_iterations(open_variant *self) {
    const test_case *of = self->of;
    gb_outputs got, expected;
    assert_ok(gb_outputs_new(&of->outline, &got));
    assert_ok(gb_outputs_new(&of->outline, &expected));
    kmeans_reference.start(&of->problem, expected.arrays);
    assert_ok(self->variant->restart(self->state));
    assert_ok(gb_finish(self->device));
    for (int iteration = 0; iteration < of->outline.iterations; iteration++) {
        assert_ok(self->variant->iterate(self->state, iteration));
        assert_ok(self->variant->read(self->state, got.arrays));
        assert_ok(kmeans_reference.step(&of->problem, expected.arrays));
        for (int output = 0; output < got.count; output++)
            compare(self, iteration, output, &got.arrays[output], expected.arrays);
        gb_array_pack(&got.arrays[KMEANS_CENTROIDS], expected.arrays[KMEANS_CENTROIDS].data);
    }
    gb_outputs_free(&got);
    gb_outputs_free(&expected);
}

double share_labelled(const gb_device_info *device, const char *params, point_rule *rule,
                      const char *settings) {
    test_case *of = open_case(text_of("iterations=12 %s", params), rule, DENSE);
    open_variant opened;
    assert_ok(start_variant(&opened, of, device, "pruned", text_of("prune=always %s", settings)));
    check_iterations(&opened);
    check_iterations(&opened);
    gb_metric metrics[GB_MAX_METRICS] = {0};
    opened.variant->describe(opened.state, metrics);
    assert_string_equal(metrics[0].name, "labelled");
    close_variant(&opened);
    close_case(of);
    return metrics[0].value;
}

void check_trial(const gb_device_info *device, trial wanted) {
    g_auto(GStrv) variants = wanted.variants ? gb_split_commas(wanted.variants) : NULL;
    assert_ok(gb_check_variants((const gb_algorithm *[]){&kmeans_algorithm, NULL}, wanted.variants,
                                wanted.params));
    test_case *of = open_case(wanted.params, wanted.rule, wanted.order);
    for (const gb_variant *variant = kmeans_algorithm.variants; variant->name; variant++) {
        if (!gb_names_allow(variants, variant->name))
            continue;
        open_variant opened;
        assert_ok(start_variant(&opened, of, device, variant->name,
                                wanted.settings ? wanted.settings : ""));
        check_iterations(&opened);
        close_variant(&opened);
    }
    close_case(of);
}

bool choose_device(int argc, char **argv, gb_device_info *device) {
    bool is_pocl = argc < 2 || strcmp(argv[1], "pocl") == 0;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    else if (is_pocl)
        cmocka_set_skip_filter("sweep_*");
    if (is_pocl ? !find_pocl(device) : !find_nvidia(argv[1], device))
        return false;
    /* While a device is open, CUDA keeps the context that every trial would make anew. */
    static gb_device *kept_open;
    if (!is_pocl && !kept_open)
        kept_open = open_device(device);
    return true;
}
