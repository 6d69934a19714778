#include "checking.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "algorithms/reduce/variants.h"
#include "base/numbers.h"
#include "io/input.h"
#include "measure/reference.h"
#include "oracle.h"
#include "support/values.h"

typedef struct {
    trial wanted;
    gb_case problem;
    const gb_variant *variant;
    gb_values settings;
    gb_device *device; /* NULL for the reference */
    reduce_state state;
    char *fenced;
    size_t fenced_bytes;
} open_trial;

static void fill(const gb_array *columns, entry_rule *rule) {
    for (int64_t i = 0; i < columns->rows * columns->cols; i++)
        gb_value_store(columns, i,
                       rule((place){i % columns->cols, i / columns->cols, columns->type}));
}

/* A CPU reads the matrix in place, where no sanitizer watches. This moves it to just before a page
 * that cannot be read. */
static void fence_matrix(open_trial *self) {
    gb_array *columns = &self->problem.inputs[0].array;
    int64_t page = getpagesize(), bytes = (int64_t)gb_array_bytes(columns);
    int64_t readable = gb_round_up(bytes, page);
    self->fenced_bytes = readable + page;
    self->fenced = mmap(NULL, self->fenced_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(self->fenced, readable, PROT_READ | PROT_WRITE), 0);
    columns->data = memcpy(self->fenced + readable - bytes, columns->data, bytes);
}

static void start_trial(open_trial *self, const gb_device_info *info, trial wanted) {
    wanted.settings = wanted.settings ? wanted.settings : "";
    *self = (open_trial){.wanted = wanted,
                         .problem.params = values_from(reduce_algorithm.params, wanted.params),
                         .variant = reduce_algorithm.variants};
    char note[GB_NOTE_SIZE];
    assert_ok(wanted.file ? reduce_algorithm.read(&self->problem, wanted.file, note)
                          : reduce_algorithm.generate(&self->problem, note));
    if (wanted.rule)
        fill(&self->problem.inputs[0].array, wanted.rule);
    assert_ok(reduce_algorithm.derive(&self->problem));
    fence_matrix(self);
    if (!info)
        return;
    while (wanted.variant && strcmp(self->variant->name, wanted.variant) != 0)
        self->variant++;
    self->settings = values_from(self->variant->settings, wanted.settings);
    self->device = open_device(info);
    assert_ok(self->variant->open(&self->state,
                                  &(gb_setup){self->device, &self->problem, &self->settings}));
}

static void close_trial(open_trial *self) {
    if (self->device)
        gb_device_close(self->device);
    munmap(self->fenced, self->fenced_bytes);
    for (int i = 0; i < GB_MAX_INPUTS; i++) {
        gb_input_free(&self->problem.inputs[i]);
        gb_input_free(&self->problem.derived[i]);
    }
}

static void compute(open_trial *self, gb_array *sums) {
    if (!self->device) {
        assert_ok(reduce_reference.step(&self->problem, sums));
        return;
    }
    assert_ok(self->variant->restart(&self->state));
    assert_ok(self->variant->iterate(&self->state, 0));
    assert_ok(self->variant->read(&self->state, sums));
}

static outcome compare(open_trial *self, int data_set) {
    gb_outline outline;
    assert_ok(reduce_algorithm.outline(&self->problem.params, &outline));
    gb_array got = outline.outputs[0].shape, expected = got;
    got.data = gb_new(1, gb_array_bytes(&got));
    expected.data = gb_new(1, gb_array_bytes(&got));
    oracle_sums(&self->problem, &expected);
    compute(self, &got);
    double *allowed = NULL;
    if (self->variant->promise != GB_EXACT && got.type != GB_I64) {
        allowed = gb_new(got.rows, sizeof *allowed);
        self->variant->bounds(&self->state, &expected, 0, allowed);
    }
    gb_diff_record diff;
    gb_diff_arrays(&got, &expected, allowed, &diff);
    if (diff.mismatches)
        fail_msg("%s [%s] on %s, data set %d: sum %" PRId64 " is %a, not %a", self->variant->name,
                 self->wanted.settings, self->wanted.params, data_set, diff.first_mismatch,
                 gb_array_at(&got, diff.first_mismatch, 0),
                 gb_array_at(&expected, diff.first_mismatch, 0));
    outcome result = {gb_array_at(&got, 0, 0), allowed ? allowed[0] : 0};
    free(got.data);
    free(expected.data);
    free(allowed);
    return result;
}

outcome check_trial(const gb_device_info *device, trial wanted) {
    open_trial self;
    start_trial(&self, device, wanted);
    outcome result = compare(&self, 0);
    close_trial(&self);
    return result;
}

/* The data changes under the open variant, which thus cannot rely on what its set-up saw, or on
 * what an earlier repetition left. */
void check_hard_data(const gb_device_info *device, const char *params, const char *settings) {
    static entry_rule *const for_integers[] = {extreme_integers, NULL};
    static entry_rule *const for_reals[] = {every_exponent,     subnormals,
                                            cancelling_giants,  ties,
                                            buried_tie_breaker, batch_edges,
                                            rare_tiny,          fullest_words,
                                            rare_not_finite,    negative_zeros,
                                            bad_diagonal,       bad_lower_triangle,
                                            only_giants,        NULL};
    open_trial self;
    start_trial(&self, device,
                (trial){.params = text_of("data=cancelling %s", params), .settings = settings});
    compare(&self, 0);
    const gb_array *columns = &self.problem.inputs[0].array;
    entry_rule *const *rules = columns->type == GB_I32 ? for_integers : for_reals;
    for (int i = 0; rules[i]; i++) {
        fill(columns, rules[i]);
        if (self.state.shape.for_gpu)
            assert_ok(gb_upload(self.device, (gb_step){.stage = "upload"}, self.state.matrix,
                                columns->data, gb_array_bytes(columns)));
        compare(&self, i + 1);
    }
    close_trial(&self);
}
