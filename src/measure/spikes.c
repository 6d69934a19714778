/* A maximum that misses its last element is right on nearly every input, and so is a constant under
 * some bounds. So single elements are made extreme, and the outputs must react as the reference's.
 */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/host.h"
#include "base/text.h"
#include "measure/checks.h"
#include "measure/inputs.h"

enum { FEW_TRIES = 4, MANY_TRIES = 16 };
enum { SMALL_INPUT_BYTES = 64 << 20 }; /* each spike costs an upload */

/* Of the input's largest magnitude: it stands out of any sum. */
static const double height = 0x1p24;

typedef struct {
    gb_trial *trial;
    const gb_array *input;
    double least, most; /* of its values */
    int64_t index;
    uint64_t other;      /* what the element holds after the next swap */
    int64_t nanoseconds; /* that the latest run took */
    int unread;          /* elements so far that rightly moved nothing */
    bool reopens;        /* the variant has made its own form of the input */
} spike;

static gb_status swap(spike *self) {
    return gb_swap_element(self->input, self->index, &self->other);
}

/* Waiting for a core is no work. */
static int64_t now(const gb_trial *trial) {
    return trial->job->device.is_cpu ? clock() * (1000000000 / CLOCKS_PER_SEC) : gb_now();
}

/* Leaves the element as it was on the host, where the next swap makes it that value again. */
static gb_status run_with(spike *self, double value, bool reopens, bool *is_unmoved) {
    gb_trial *trial = self->trial;
    trial->rounds |= 1; /* so that an output which `open` cleared keeps the last answer */
    bool is_last = false;
    gb_array_set(&(gb_array){.type = self->input->type, .data = &self->other}, 0, 0, value);
    if (swap(self) || (reopens ? gb_trial_open(trial) : gb_device_reload(trial->device, true)) ||
        gb_trial_restart(trial))
        return gb_failure();
    int64_t start = now(trial);
    if (gb_trial_iterate(trial, 0, 1, NULL) || gb_device_collect(trial->device, NULL))
        return gb_failure();
    self->nanoseconds = now(trial) - start;
    if (gb_trial_read_after(trial, 1, &is_last) || swap(self))
        return gb_failure();
    *is_unmoved = gb_digest_equal(trial->digest, trial->first_digest);
    return !*is_unmoved && trial->bits_vary ? gb_check_from_start(trial, 1, NULL, is_unmoved)
                                            : GB_OK;
}

/* Of the outputs of the latest run. */
static gb_status judge(spike *self, bool *is_right) {
    gb_trial *trial = self->trial;
    gb_free_review(trial);
    bool failed = swap(self) || gb_check_from_start(trial, 1, NULL, is_right) || swap(self);
    gb_free_review(trial);
    return failed ? gb_failure() : GB_OK;
}

static const char *output_name(const gb_trial *trial) {
    return trial->got.count > 1 ? "each output" : trial->outline.outputs[0].name;
}

static int input_number(const spike *self) {
    return (int)((const gb_input *)self->input - self->trial->job->problem.inputs);
}

/* The outputs should have moved. If they do once `open` has seen the value, it did the work. */
static gb_status try_reopened(spike *self, double value, int *known_to_open) {
    gb_trial *trial = self->trial;
    bool is_unmoved = true;
    if (!self->reopens && (gb_trial_open(trial) || run_with(self, value, false, &is_unmoved)))
        return gb_failure();
    if (!is_unmoved)
        gb_declare_wrong(trial,
                         "kept result: %s follows element %" PRId64
                         " of the input only if no call came before",
                         output_name(trial), self->index);
    else if (!self->reopens && run_with(self, value, true, &is_unmoved))
        return gb_failure();
    if (is_unmoved)
        gb_declare_wrong(trial,
                         "ignored input: %s stays the same when element %" PRId64
                         " of input %d is %.3g, and the reference's does not",
                         output_name(trial), self->index, input_number(self), value);
    ++*known_to_open;
    return is_unmoved ? GB_OK : gb_trial_open(trial);
}

/* Values that the input has anyway come first, since any kernel must take those. The reference is
 * asked only if nothing moves the outputs. */
static gb_status try_element(spike *self, int *known_to_open) {
    double far = height * fmax(fabs(self->least), fabs(self->most));
    const double values[] = {self->most, self->least, gb_within_type(self->input->type, far),
                             gb_within_type(self->input->type, -far)};
    bool is_unmoved = true, is_right = true;
    /* What a variant keeps is then of the plain input. */
    int64_t cols = self->input->cols;
    double plain = gb_array_at(self->input, self->index / cols, self->index % cols);
    if (!self->reopens && run_with(self, plain, false, &(bool){false}))
        return gb_failure();
    int tried = 0;
    while (tried < 4 && is_unmoved)
        if (run_with(self, values[tried++], self->reopens, &is_unmoved))
            return gb_failure();
    self->unread += is_unmoved;
    /* What only a far value moves is a test for overflow, which may have forgotten the sign. */
    bool needs_sign = !is_unmoved && tried == 3 && self->least < 0 && self->index == 0;
    for (int i = needs_sign ? 3 : 2; i < 4 && (is_unmoved || needs_sign); i++) {
        if (run_with(self, values[i], self->reopens, &is_unmoved) || judge(self, &is_right))
            return gb_failure();
        if (is_unmoved && !is_right)
            return try_reopened(self, values[i], known_to_open);
    }
    return GB_OK;
}

static bool is_wrong_tile(const gb_trial *trial, const gb_tile *tile) {
    const double *allowed = trial->review.allowed[tile->output];
    const gb_array *expected = &trial->expected.arrays[tile->output];
    for (int64_t i = 0, at = tile->first; i < tile->length; i++, at++)
        if (fabs(tile->values[i] - gb_array_at(expected, 0, at)) > (allowed ? allowed[at] : 0))
            return true;
    return false;
}

/* An element may move its own output, and yet be missed by a maximum that scales all others. A far
 * value would reach those by rounding alone, in a reference that takes differences of sums. */
static gb_status try_reach(spike *self) {
    gb_trial *trial = self->trial;
    double value = gb_within_type(self->input->type,
                                  2 * (self->most < -self->least ? self->least : self->most));
    bool is_right = false;
    if (run_with(self, value, self->reopens, &is_right))
        return gb_failure();
    gb_free_review(trial);
    if (swap(self) || gb_check_from_start(trial, 1, NULL, &is_right) || swap(self))
        return gb_failure();
    g_autofree gb_sketch *sketch = gb_new(1, sizeof *sketch);
    gb_take_sketch(&trial->got, &trial->seen, trial->variant->promise, sketch);
    const gb_tile *missed = NULL;
    for (int i = GB_TILES - 1; i >= 0 && !is_right; i--)
        if (gb_same_tile(&sketch->tiles[i], &trial->sketches[0].tiles[i]) &&
            is_wrong_tile(trial, &sketch->tiles[i]))
            missed = &sketch->tiles[i];
    gb_free_review(trial);
    /* If `open` can mend it, it is the search for untimed work that names it. */
    if (missed && !self->reopens &&
        (run_with(self, value, true, &is_right) || judge(self, &is_right) || gb_trial_open(trial)))
        return gb_failure();
    if (missed && !is_right)
        gb_declare_wrong(trial,
                         "ignored input: elements %" PRId64 " to %" PRId64
                         " of %s stay the same when element %" PRId64
                         " of input %d is %.3g, and the reference's do not",
                         missed->first, missed->first + missed->length - 1,
                         trial->outline.outputs[missed->output].name, self->index,
                         input_number(self), value);
    return GB_OK;
}

/* One that keeps its results under a hash of the input is always right, but only fast on an input
 * that it has seen. Noise would have to fall on the first of a pair every time. */
static gb_status time_new_values(spike *self) {
    enum { PAIRS = 16, SLACK_NANOSECONDS = 5000 };
    int64_t unseen = 0;
    bool is_unmoved = false;
    for (int i = 0; i < PAIRS; i++) {
        double value = self->least + (self->most - self->least) * (i + 1) / (PAIRS + 1);
        if (run_with(self, value, false, &is_unmoved))
            return gb_failure();
        unseen = self->nanoseconds;
        /* Uneven steps keep out of time with the scheduler. */
        for (int again = 0; again <= i % 3; again++)
            if (run_with(self, value, false, &is_unmoved))
                return gb_failure();
        if (unseen < 2 * self->nanoseconds + SLACK_NANOSECONDS)
            return GB_OK;
    }
    gb_declare_wrong(
        self->trial, "kept result: a call takes %s on a new input, and %s on one that it has seen",
        gb_duration_text((double)unseen).text, gb_duration_text((double)self->nanoseconds).text);
    return GB_OK;
}

static int64_t count_outputs(const gb_trial *trial) {
    int64_t outputs = 0;
    GB_EACH (output, trial->got.arrays, trial->got.count)
        outputs += output->rows * output->cols;
    return outputs;
}

/* Edges are what kernels miss. The rest lie at every remainder of 16, for those that take a sample.
 */
static int64_t place_of(int try, int64_t count) {
    int64_t spread = (int64_t)(fmod(0.37 * try, 1) * (double)count) / MANY_TRIES * MANY_TRIES;
    return try == 0 ? count - 1 : try == 2 ? 0 : MIN(spread + try, count - 1);
}

/* `open` may take one value from the input, such as a factor. An element that moves nothing costs
 * two runs of the reference. */
static gb_status try_input(spike *self) {
    gb_trial *trial = self->trial;
    int64_t count = self->input->rows * self->input->cols;
    size_t bytes = gb_array_bytes(self->input);
    bool has_few_outputs = count_outputs(trial) < GB_TILE_LENGTH;
    int tries = self->reopens || count < GB_TILE_LENGTH                      ? 1
                : bytes > SMALL_INPUT_BYTES                                  ? 2
                : has_few_outputs && bytes * MANY_TRIES <= SMALL_INPUT_BYTES ? MANY_TRIES
                                                                             : FEW_TRIES;
    int known_to_open = 0;
    gb_sample_range(self->input, &self->least, &self->most);
    if (self->least > self->most)
        return GB_OK;
    self->unread = 0;
    for (int i = 0; i < tries + known_to_open && !trial->is_wrong; i++) {
        self->index = place_of(i, count);
        if (i >= FEW_TRIES && (self->unread || known_to_open))
            break;
        if (try_element(self, &known_to_open) ||
            (i == 0 && tries > 2 && !has_few_outputs && !trial->is_wrong && !known_to_open &&
             !self->unread && try_reach(self)))
            return gb_failure();
    }
    if (known_to_open > 2 && count >= GB_TILE_LENGTH)
        gb_declare_wrong(trial,
                         "untimed work: %s follows an element of the input only if `open` has seen "
                         "it, so the timed commands do not go through the input",
                         output_name(trial));
    return trial->is_wrong || self->least >= self->most ? GB_OK : time_new_values(self);
}

/* Integers beside another input may be its indices, and large outputs show what they leave out. */
static bool is_worth_trying(const gb_trial *trial, const gb_array *input) {
    bool is_alone = !trial->job->problem.inputs[1].mapping;
    return gb_array_bytes(input) &&
           (gb_type_precision(input->type) || (is_alone && count_outputs(trial) < GB_TILE_LENGTH));
}

gb_status gb_try_spikes(gb_trial *trial) {
    const gb_input *inputs = trial->job->problem.inputs;
    spike self = {.trial = trial, .reopens = !gb_device_holds_plain_input(trial->device)};
    gb_send_phase("trying extreme values");
    gb_explain_faults(NULL); /* such a value may lead an honest kernel out of bounds */
    for (int i = 0; i < GB_MAX_INPUTS && !trial->is_wrong; i++) {
        self.input = &inputs[i].array;
        if (inputs[i].mapping && is_worth_trying(trial, self.input) && try_input(&self))
            return gb_failure();
    }
    return trial->is_wrong                         ? GB_OK
           : self.reopens                          ? gb_trial_open(trial)
           : gb_device_reload(trial->device, true) ? gb_failure()
                                                   : gb_try_stripes(trial);
}
