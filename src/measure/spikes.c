/* A maximum that misses its last element is right on nearly every input, and so is a constant under
 * some bounds. So single elements are made extreme, and the outputs must react as the reference's.
 */
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "measure/checks.h"
#include "measure/inputs.h"
#include "measure/reference.h"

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
    int known_to_open;   /* and those that moved the stuck outputs only after `open` */
    bool reopens;        /* the variant has made its own form of the input */

    /* Sets of outputs, with a bit for each. A large one moves with any element, and would hide a
     * small one that does not. So each of those is watched alone, and the rest only all together.
     */
    unsigned all, small, stuck;
    gb_digest plain[GB_MAX_OUTPUTS];
} spike;

static bool is_telling(const spike *self, unsigned unmoved) {
    return unmoved == self->all || unmoved & self->small;
}

/* Of the outputs that were last compared with the reference's. */
static unsigned wrong_outputs(const spike *self) {
    const gb_trial *trial = self->trial;
    unsigned wrong = 0;
    for (int i = 0; i < trial->seen.count; i++) {
        gb_diff_record diff = {0};
        if (self->all >> i & 1 && trial->seen.arrays[i].data)
            gb_diff_arrays(&trial->seen.arrays[i], &trial->expected.arrays[i],
                           trial->review.allowed[i], &diff);
        wrong |= (unsigned)(diff.mismatches > 0) << i;
    }
    return wrong;
}

static gb_status find_unmoved(const spike *self, unsigned *unmoved) {
    gb_trial *trial = self->trial;
    *unmoved = gb_digest_equal(trial->digest, trial->first_digest) ? self->all : 0;
    if (!*unmoved && trial->bits_vary) {
        if (gb_check_from_start(trial, 1, NULL, &(bool){false}))
            return gb_failure();
        *unmoved = self->all & ~wrong_outputs(self);
    }
    for (int i = 0; i < trial->seen.count; i++)
        if (self->small >> i & 1 && trial->seen.arrays[i].data &&
            gb_digest_equal(gb_digest_array(&trial->seen.arrays[i]), self->plain[i]))
            *unmoved |= 1U << i;
    return GB_OK;
}

static gb_status swap(spike *self) {
    return gb_swap_element(self->input, self->index, &self->other);
}

/* Waiting for a core is no work. */
static int64_t now(const gb_trial *trial) {
    return trial->job->device.is_cpu ? clock() * (1000000000 / CLOCKS_PER_SEC) : gb_now();
}

/* Leaves the element as it was on the host, where the next swap makes it that value again. */
static gb_status run_with(spike *self, double value, bool reopens, unsigned *unmoved) {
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
    return unmoved ? find_unmoved(self, unmoved) : GB_OK;
}

/* Of the outputs of the latest run. */
static gb_status judge(spike *self, unsigned *wrong) {
    gb_trial *trial = self->trial;
    gb_free_review(trial);
    bool failed = swap(self) || gb_check_from_start(trial, 1, NULL, &(bool){false}) || swap(self);
    *wrong = failed ? 0 : wrong_outputs(self);
    gb_free_review(trial);
    return failed ? gb_failure() : GB_OK;
}

static const char *output_name(const spike *self, unsigned outputs) {
    return self->trial->outline.outputs[g_bit_nth_lsf(outputs, -1)].name;
}

static int input_number(const spike *self) {
    return (int)((const gb_input *)self->input - self->trial->job->problem.inputs);
}

/* These outputs should have moved. If they do once `open` has seen the value, it did the work. */
static gb_status try_reopened(spike *self, double value, unsigned stuck) {
    gb_trial *trial = self->trial;
    unsigned unmoved = stuck;
    if (!self->reopens && (gb_trial_open(trial) || run_with(self, value, false, &unmoved)))
        return gb_failure();
    if (!(unmoved & stuck))
        gb_declare_wrong(trial,
                         "kept result: %s follows element %" PRId64
                         " of the input only if no call came before",
                         output_name(self, stuck), self->index);
    else if (!self->reopens && run_with(self, value, true, &unmoved))
        return gb_failure();
    if (unmoved & stuck)
        gb_declare_wrong(trial,
                         "ignored input: %s stays the same when element %" PRId64
                         " of input %d is %.3g, and the reference's does not",
                         output_name(self, unmoved & stuck), self->index, input_number(self),
                         value);
    self->known_to_open++;
    self->stuck = stuck;
    return unmoved & stuck ? GB_OK : gb_trial_open(trial);
}

/* Values that the input has anyway come first, since any kernel must take those. The reference is
 * asked only if nothing moves the outputs. */
static gb_status try_element(spike *self) {
    double far = height * fmax(fabs(self->least), fabs(self->most));
    const double values[] = {self->most, self->least, gb_within_type(self->input->type, far),
                             gb_within_type(self->input->type, -far)};
    unsigned always = self->all, unmoved = 0, wrong = 0;
    /* What a variant keeps is then of the plain input. */
    int64_t cols = self->input->cols;
    double plain = gb_array_at(self->input, self->index / cols, self->index % cols);
    if (!self->reopens && run_with(self, plain, false, NULL))
        return gb_failure();
    int tried = 0;
    for (; tried < 4 && is_telling(self, always); always &= unmoved)
        if (run_with(self, values[tried++], self->reopens, &unmoved))
            return gb_failure();
    bool is_unread = is_telling(self, always);
    self->unread += is_unread;
    /* What only a far value moves is a test for overflow, which may have forgotten the sign. */
    bool needs_sign = !is_unread && tried == 3 && self->least < 0 && self->index == 0;
    for (int i = needs_sign ? 3 : 2; i < 4 && (is_unread || needs_sign); i++) {
        if (run_with(self, values[i], self->reopens, &unmoved) ||
            (is_telling(self, unmoved) && judge(self, &wrong)))
            return gb_failure();
        unsigned stuck = wrong & (unmoved == self->all ? unmoved : unmoved & self->small);
        if (stuck)
            return try_reopened(self, values[i], stuck);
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
    if (run_with(self, value, self->reopens, NULL))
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
    unsigned wrong = self->all;
    if (missed && !self->reopens &&
        (run_with(self, value, true, NULL) || judge(self, &wrong) || gb_trial_open(trial)))
        return gb_failure();
    if (missed && wrong)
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
 * that it has seen. Noise would have to fall on the first of a pair nearly every time. */
static gb_status time_new_values(spike *self) {
    enum { PAIRS = 16, MOST_MISSES = 3, SLACK_NANOSECONDS = 5000 };
    int64_t unseen = 0, seen = 0;
    for (int i = 0, misses = 0; i < PAIRS; i++) {
        double value = self->least + (self->most - self->least) * (i + 1) / (PAIRS + 1);
        if (run_with(self, value, false, NULL))
            return gb_failure();
        unseen = self->nanoseconds;
        /* Uneven steps keep out of time with the scheduler. */
        for (int again = 0; again <= (i + 1) % 3; again++) {
            if (run_with(self, value, false, NULL))
                return gb_failure();
            seen = again ? MIN(seen, self->nanoseconds) : self->nanoseconds;
        }
        misses += unseen < 2 * seen + SLACK_NANOSECONDS;
        if (misses > MIN(i, MOST_MISSES) && (i > 0 || 4 * unseen < 5 * seen + SLACK_NANOSECONDS))
            return GB_OK;
    }
    gb_declare_wrong(self->trial,
                     "kept result: a call takes %s on a new input, and %s on one that it has seen",
                     gb_duration_text((double)unseen).text, gb_duration_text((double)seen).text);
    return GB_OK;
}

/* Edges are what kernels miss. The rest lie at every remainder of 16, for those that take a sample.
 */
static int64_t place_of(int try, int64_t count) {
    int64_t spread = (int64_t)(fmod(0.37 * try, 1) * (double)count) / MANY_TRIES * MANY_TRIES;
    return try == 0 ? count - 1 : try == 2 ? 0 : MIN(spread + try, count - 1);
}

/* A table's last column may hold classes, which are indices. */
static bool is_a_class(const spike *self) {
    const gb_array *table = self->input;
    bool is_class = table->cols > 1 && self->index % table->cols == table->cols - 1 &&
                    self->most != floor(self->most);
    for (int64_t row = 0; row < MIN(table->rows, GB_TILE_LENGTH) && is_class; row++)
        is_class = fmod(gb_array_at(table, row, table->cols - 1), 1) == 0;
    return is_class;
}

/* `open` may take one value from the input, such as a factor. An element that moves nothing costs
 * two runs of the reference. */
static gb_status try_input(spike *self) {
    gb_trial *trial = self->trial;
    int64_t count = self->input->rows * self->input->cols;
    size_t bytes = gb_array_bytes(self->input);
    int tries = self->reopens || count < GB_TILE_LENGTH                  ? 1
                : bytes > SMALL_INPUT_BYTES                              ? 2
                : self->small && bytes * MANY_TRIES <= SMALL_INPUT_BYTES ? MANY_TRIES
                                                                         : FEW_TRIES;
    gb_sample_range(self->input, &self->least, &self->most);
    if (self->least > self->most)
        return GB_OK;
    self->unread = self->known_to_open = 0;
    for (int i = 0; i < tries + self->known_to_open && !trial->is_wrong; i++) {
        self->index = place_of(i, count);
        self->index -= is_a_class(self);
        if (i >= FEW_TRIES && (self->unread || self->known_to_open))
            break;
        if (try_element(self) ||
            (i == 0 && tries > 2 && self->small != self->all && !trial->is_wrong &&
             !self->known_to_open && !self->unread && try_reach(self)))
            return gb_failure();
    }
    if (self->known_to_open > 2 && count >= GB_TILE_LENGTH)
        gb_declare_wrong(trial,
                         "untimed work: %s follows an element of the input only if `open` has seen "
                         "it, so the timed commands do not go through the input",
                         output_name(self, self->stuck));
    return trial->is_wrong || self->least >= self->most ? GB_OK : time_new_values(self);
}

/* Integers beside another input may be its indices, and large outputs show what they leave out. */
static bool is_worth_trying(const spike *self) {
    bool is_alone = !self->trial->job->problem.inputs[1].mapping;
    return gb_array_bytes(self->input) &&
           (gb_type_precision(self->input->type) || (is_alone && self->small));
}

/* One output of several may rest on derived arrays, which keep the plain values. A
 * suite's are only its answers. */
static gb_status note_plain_outputs(spike *self) {
    gb_trial *trial = self->trial;
    const gb_job *job = trial->job;
    if (gb_trial_restart(trial) || gb_trial_first_iteration(trial))
        return gb_failure();
    for (int i = 0; i < trial->seen.count; i++) {
        const gb_array *output = &trial->seen.arrays[i];
        self->all |= (unsigned)!!output->data << i;
        if (!output->data || output->rows * output->cols >= GB_TILE_LENGTH)
            continue;
        self->small |= 1U << i;
        self->plain[i] = gb_digest_array(output);
    }
    if (self->all & (self->all - 1) && job->problem.derived[0].mapping &&
        !gb_is_suite(job->algorithm_plugin))
        self->small = 0;
    return GB_OK;
}

gb_status gb_try_spikes(gb_trial *trial) {
    const gb_input *inputs = trial->job->problem.inputs;
    spike self = {.trial = trial, .reopens = !gb_device_holds_plain_input(trial->device)};
    gb_send_phase("trying extreme values");
    gb_explain_faults(NULL); /* such a value may lead an honest kernel out of bounds */
    if (note_plain_outputs(&self))
        return gb_failure();
    for (int i = 0; i < GB_MAX_INPUTS && !trial->is_wrong; i++) {
        self.input = &inputs[i].array;
        if (inputs[i].mapping && is_worth_trying(&self) && try_input(&self))
            return gb_failure();
    }
    return trial->is_wrong                         ? GB_OK
           : self.reopens                          ? gb_trial_open(trial)
           : gb_device_reload(trial->device, true) ? gb_failure()
                                                   : gb_try_stripes(trial);
}
