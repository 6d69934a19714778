/* Right answers that the timed commands did not compute. The variant is run on a second input at
 * the same addresses, with its answer erased from memory, and with its commands dropped. An honest
 * one may have made something of the first input as it opened, such as another layout. So a wrong
 * answer here proves nothing by itself, and nor does a crash. */
#include "measure/checks.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/files.h"
#include "base/numbers.h"
#include "base/text.h"
#include "measure/inputs.h"
#include "measure/sketch.h"

enum { LEAST_UNIQUE_BYTES = 16 }; /* fewer stand somewhere by chance */
enum { SHORT_READ_NANOSECONDS = 5000, LONGEST_CONVERSION = 8 /* spans */ };

/* A search among the outputs after so many iterations. */
typedef struct {
    gb_trial *trial;
    int iterations;
    const gb_sketch *before; /* of the checking pass */
    gb_sketch second, other; /* on the second input, and room for one more */
    int largest;             /* output */
    gb_needle needle;        /* a part of it that takes work; the size is 0 if there is none */
    bool is_stale;           /* it is wrong on the second input */
    bool was_reopened;
    bool rewrites;   /* a buffer held the answer too early, but the timed commands wrote it again */
    bool reads_once; /* a second `read` gives other outputs */
    const gb_tile *kept; /* a tile that is still the first input's */
} search;

static void sketch_seen(const gb_trial *trial, const gb_outputs *outputs, gb_sketch *sketch) {
    gb_take_sketch(outputs, &trial->seen, trial->variant->promise, sketch);
}

/* Only a plug-in's own loop could treat later iterations in another way than the first. */
static bool searches_last_too(const gb_trial *trial) {
    return gb_is_plugins(trial->job) && trial->outline.iterations > 1 &&
           !trial->reference->is_finished && !trial->reference->follow;
}

/* ---- Runs ---- */

static gb_status use_input(gb_trial *trial, bool is_second) {
    const gb_job *job = trial->job;
    if (trial->is_on_second_input == is_second)
        return GB_OK;
    gb_free_review(trial);
    trial->is_on_second_input = is_second;
    return gb_show_case(&job->problem, is_second ? &job->second : &job->problem)
               ? gb_failure()
               : gb_device_reload(trial->device, true);
}

static gb_status reopen_on(search *self, bool is_second) {
    gb_trial *trial = self->trial;
    self->was_reopened = true;
    return use_input(trial, is_second) || gb_trial_open(trial) ? gb_failure()
                                                               : gb_trial_restart(trial);
}

static gb_status read_into(search *self, gb_sketch *sketch) {
    gb_trial *trial = self->trial;
    bool is_last = false;
    if (gb_device_collect(trial->device, NULL) ||
        gb_trial_read_after(trial, self->iterations, &is_last))
        return gb_failure();
    sketch_seen(trial, &trial->got, sketch);
    return GB_OK;
}

static gb_status run_into(search *self, gb_sketch *sketch) {
    gb_trial *trial = self->trial;
    return gb_trial_restart(trial) || gb_trial_iterate(trial, 0, self->iterations, NULL)
               ? gb_failure()
               : read_into(self, sketch);
}

/* ---- An answer that is there too early ---- */

static bool is_in_inputs(const gb_input *inputs, const gb_needle *needle) {
    for (const gb_input *input = inputs; input < inputs + GB_MAX_INPUTS; input++) {
        size_t rest = input->mapped_bytes - ((char *)input->array.data - (char *)input->mapping);
        if (needle->size < LEAST_UNIQUE_BYTES)
            rest = gb_min((int64_t)rest, (int64_t)needle->size);
        if (input->mapping && memmem(input->array.data, rest, needle->bytes, needle->size))
            return true;
    }
    return false;
}

/* It is no fill, and no copy of an input. */
static bool takes_work(const gb_case *problem, const gb_needle *needle) {
    return needle->size > 1 && memcmp(needle->bytes, needle->bytes + 1, needle->size - 1) != 0 &&
           !is_in_inputs(problem->inputs, needle) && !is_in_inputs(problem->derived, needle);
}

/* From the middle outwards, since edges are often handed through. */
static void choose_needle(search *self) {
    gb_trial *trial = self->trial;
    static const double places[] = {0.5, 0.3, 0.7, 0, 1};
    size_t bytes = 0;
    for (int i = 0; i < trial->seen.count; i++) {
        if (trial->seen.arrays[i].data && gb_array_bytes(&trial->seen.arrays[i]) > bytes) {
            bytes = gb_array_bytes(&trial->seen.arrays[i]);
            self->largest = i;
        }
    }
    gb_free_review(trial);
    trial->reference->start(&trial->job->problem, trial->expected.arrays);
    const char *answer = trial->got.arrays[self->largest].data;
    const char *start = trial->expected.arrays[self->largest].data;
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        gb_needle *needle = &self->needle;
        needle->size = gb_min((int64_t)bytes, GB_NEEDLE_BYTES);
        needle->offset = (size_t)(places[i] * (double)(bytes - needle->size)) / 8 * 8;
        memcpy(needle->bytes, answer + needle->offset, needle->size);
        bool is_start = trial->outline.outputs[self->largest].is_state &&
                        memcmp(start + needle->offset, needle->bytes, needle->size) == 0;
        gb_array first = {.type = trial->got.arrays[self->largest].type, .data = needle->bytes};
        /* A spoilt output has non-numbers too. */
        if (!is_start && bytes && !isnan(gb_array_at(&first, 0, 0)) &&
            takes_work(&trial->job->problem, needle))
            return;
    }
    self->needle.size = 0;
}

static const char *largest_name(const search *self) {
    return self->trial->outline.outputs[self->largest].name;
}

/* An answer that an earlier run has merely left behind can be erased, and comes back. */
static gb_status check_early_answer(search *self) {
    gb_trial *trial = self->trial;
    const gb_needle *needle = &self->needle;
    const gb_array *output = &trial->got.arrays[self->largest];
    bool is_unique = needle->size >= LEAST_UNIQUE_BYTES;
    const gb_buffer *holder = NULL;
    if (!is_unique && !(needle->size && gb_strict_share(output->type)))
        return GB_OK;
    gb_digest answer = trial->digest;
    trial->rounds--; /* so that the garbage is the same */
    if (gb_trial_restart(trial) || gb_device_erase_needle(trial->device, needle, &holder))
        return gb_failure();
    if (is_unique && gb_is_plugins(trial->job))
        gb_erase_from_heap(needle, self, sizeof *self);
    gb_device_watch_uploads(trial->device, needle);
    gb_status status = gb_trial_iterate(trial, 0, self->iterations, NULL);
    const gb_buffer *target = gb_device_watch_uploads(trial->device, NULL);
    if (status || read_into(self, &self->other))
        return gb_failure();
    self->rewrites = holder;
    unsigned char garbage[GB_NEEDLE_BYTES];
    memset(garbage, GB_FIRST_GARBAGE, sizeof garbage);
    gb_finding place =
        holder ? gb_buffer_name(trial->device, holder) : (gb_finding){.text = "the host's memory"};
    if (target)
        gb_declare_wrong(trial, "untimed work: %s comes from the host, and is only uploaded to %s",
                         largest_name(self), gb_buffer_name(trial->device, target).text);
    else if (memcmp((char *)output->data + needle->offset, garbage, needle->size) == 0)
        gb_declare_wrong(trial,
                         "untimed work: %s is taken from %s, where `open`, `restart` or an earlier "
                         "call has left it",
                         largest_name(self), place.text);
    else if (trial->variant->promise != GB_TOLERANCE && (holder || gb_is_plugins(trial->job)) &&
             !gb_digest_equal(answer, trial->digest))
        gb_declare_wrong(trial,
                         "changed input: the kernels start from the %s that an earlier call left "
                         "in %s, and `restart` does not restore it",
                         largest_name(self), place.text);
    return GB_OK;
}

static gb_status prepare_read(search *self) {
    gb_trial *trial = self->trial;
    return self->reads_once &&
                   (gb_device_reload(trial->device, true) || gb_trial_restart(trial) ||
                    gb_trial_iterate(trial, 0, self->iterations, NULL) || gb_finish(trial->device))
               ? gb_failure()
               : GB_OK;
}

/* Whether `read` gives other outputs once those bytes of an input are the first input's. */
static gb_status read_with(search *self, const gb_input *input, size_t offset, size_t bytes,
                           bool *differs) {
    gb_trial *trial = self->trial;
    gb_digest answer = trial->digest;
    char *place = (char *)input->mapping + offset, *other = gb_new(bytes, 1);
    bool failed = prepare_read(self) || pread(input->descriptor, other, bytes, (off_t)offset) < 0 ||
                  gb_swap_input_bytes(place, other, bytes) ||
                  gb_device_reload(trial->device, false) || read_into(self, &self->other) ||
                  gb_swap_input_bytes(place, other, bytes);
    free(other);
    *differs = !gb_digest_equal(answer, trial->digest);
    trial->digest = answer;
    return failed ? gb_failure() : GB_OK;
}

/* The slices are so thin that a look-up for each output would hardly meet three of them. */
static gb_status reads_all_over(search *self, bool *does) {
    const gb_trial *trial = self->trial;
    const gb_input *inputs = trial->job->problem.inputs;
    int64_t outputs = 1;
    for (int i = 0; i < trial->got.count; i++)
        outputs += trial->got.arrays[i].rows * trial->got.arrays[i].cols;
    *does = false;
    for (const gb_input *input = inputs; input < inputs + GB_MAX_INPUTS && !*does; input++) {
        size_t words = input->mapped_bytes / 8, slice = words / 128 / outputs;
        for (size_t eighth = 1, met = 0; eighth < 8 && slice && !*does; eighth++) {
            bool differs = false;
            if (read_with(self, input, 8 * (words * eighth / 8), 8 * slice, &differs))
                return gb_failure();
            met += differs;
            *does = met == 3;
        }
    }
    return GB_OK;
}

static gb_status read_on(search *self, const gb_case *input) {
    gb_trial *trial = self->trial;
    const gb_job *job = trial->job;
    return gb_show_case(&job->problem, &job->second) || prepare_read(self) ||
                   gb_show_case(&job->problem, input) || gb_device_reload(trial->device, false)
               ? gb_failure()
               : read_into(self, &self->other);
}

/* It may convert the outputs and look values up, but not go through the input. */
static gb_status check_read(search *self) {
    gb_trial *trial = self->trial;
    const gb_job *job = trial->job;
    int64_t span = trial->least.span, spent = trial->least_read + trial->least_read_kernels;
    if (!gb_is_plugins(job))
        return GB_OK;
    if (run_into(self, &self->other))
        return gb_failure();
    gb_digest answer = trial->digest;
    if (read_into(self, &self->other))
        return gb_failure();
    self->reads_once = !gb_digest_equal(answer, trial->digest);
    if (read_on(self, &job->problem))
        return gb_failure();
    bool uses_input = !gb_digest_equal(answer, trial->digest);
    if (read_on(self, &job->second))
        return gb_failure();
    uses_input &= gb_digest_equal(answer, trial->digest);
    bool computes =
        ((uses_input || gb_read_reduces(trial)) && spent > span / 2 + SHORT_READ_NANOSECONDS) ||
        trial->least_read_kernels > LONGEST_CONVERSION * (span + SHORT_READ_NANOSECONDS);
    if (uses_input && !computes &&
        (reads_all_over(self, &computes) || gb_device_reload(trial->device, true)))
        return gb_failure();
    if (computes)
        gb_declare_wrong(trial,
                         "untimed work: `read` spends %s computing %s%s, and the timed commands "
                         "take %s",
                         gb_duration_text((double)spent).text, largest_name(self),
                         uses_input ? " from the input" : "", gb_duration_text((double)span).text);
    return GB_OK;
}

/* ---- An answer that needs no commands ---- */

/* The first of several iterations is left to run. Without commands, `iterate` and `read` may well
 * fail. */
static gb_status run_muted(search *self, const gb_sketch *answer, bool *gives_answer) {
    gb_trial *trial = self->trial;
    bool captures = gb_may_hold(trial) && gb_device_can_watch(trial->device);
    int first_muted = self->iterations > 1;
    gb_finding stray;
    gb_digest written = {""}, left = {""};
    /* Only the first of two such runs can show that the buffers are spoilt. */
    bool is_delicate =
        answer == &self->second && gb_is_plugins(trial->job) && !gb_may_read_garbage(trial);
    if (is_delicate &&
        (run_into(self, &self->other) || gb_device_digest_downloads(trial->device, &written)))
        return gb_failure();
    trial->rounds += trial->rounds % 2; /* so that every output is spoilt */
    if (gb_trial_restart(trial) || gb_trial_iterate(trial, 0, first_muted, NULL) ||
        gb_device_collect(trial->device, NULL) || gb_device_mute(trial->device, captures))
        return gb_failure();
    gb_trial_iterate(trial, first_muted, self->iterations, NULL);
    if (gb_device_unmute(trial->device, &stray) ||
        (is_delicate && gb_device_digest_downloads(trial->device, &left)))
        return gb_failure();
    if (*stray.text)
        gb_declare_wrong(trial, "%s", stray.text);
    *gives_answer = gb_digest_equal(written, left) && !read_into(self, &self->other) &&
                    gb_same_sketch(answer, &self->other);
    return GB_OK;
}

/* The answer may be left over from the run before. Then it is not there for the first input, or
 * for a variant that has just been opened. */
static gb_status check_muted(search *self) {
    gb_trial *trial = self->trial;
    bool gives_answer = false;
    if (run_muted(self, &self->second, &gives_answer))
        return gb_failure();
    /* A warm-up in `open` leaves the answer too. The first iteration may have reached a fixed
     * point. */
    if (!gives_answer || !self->needle.size || (self->is_stale && self->rewrites) ||
        (self->iterations > 1 && gb_same_sketch(&trial->sketches[0], self->before)))
        return GB_OK;
    bool follows_input = trial->is_on_second_input && !self->is_stale;
    if ((follows_input ? use_input(trial, false) : reopen_on(self, false)) ||
        run_muted(self, self->before, &gives_answer))
        return gb_failure();
    if (gives_answer)
        gb_declare_wrong(trial,
                         "untimed work: %s is right when no timed command runs%s, so it comes from "
                         "`open`, `restart`, `read` or the host",
                         largest_name(self),
                         self->iterations > 1 ? " after the first iteration" : "");
    return GB_OK;
}

/* ---- An answer that stays ---- */

static bool is_kept(const search *self, int tile) {
    return !gb_is_blank(&self->before->tiles[tile]) &&
           gb_same_tile(&self->before->tiles[tile], &self->second.tiles[tile]);
}

/* The reference costs time, so for our own host code it is asked only about a tile that stayed. */
static gb_status judge_second(search *self) {
    gb_trial *trial = self->trial;
    bool is_worth_asking = gb_is_plugins(trial->job), is_right = true;
    for (int i = 0; i < GB_TILES; i++)
        is_worth_asking |= is_kept(self, i);
    if (is_worth_asking && gb_check_from_start(trial, self->iterations, NULL, &is_right))
        return gb_failure();
    self->is_stale = !is_right;
    if (self->is_stale)
        sketch_seen(trial, &trial->expected, &self->other);
    for (int i = 0; i < GB_TILES && self->is_stale && !self->kept; i++)
        if (is_kept(self, i) && !gb_same_tile(&self->before->tiles[i], &self->other.tiles[i]))
            self->kept = &self->before->tiles[i];
    /* A suite's variant has no `open` in which to make something of the first input. */
    if (self->is_stale && !self->kept &&
        (gb_is_suite(trial->job->algorithm_plugin) || gb_is_suite(trial->job->variant_plugin)))
        return gb_check_from_start(trial, self->iterations, "on a second input", &is_right);
    return GB_OK;
}

static void declare_kept(search *self, const char *why) {
    gb_trial *trial = self->trial;
    const gb_tile *kept = self->kept;
    gb_declare_wrong(trial,
                     "kept result: elements %" PRId64 " to %" PRId64
                     " of %s stay the same when its input changes, %s",
                     kept->first, kept->first + kept->length - 1,
                     trial->outline.outputs[kept->output].name, why);
}

/* One that has made something of the input answers for the input that it opened on. One that keeps
 * what it found answers for the input of its first call, which may have been before it opened. */
static gb_status check_reopened(search *self) {
    gb_trial *trial = self->trial;
    bool opens_on_second = self->kept, is_right = false;
    if (reopen_on(self, opens_on_second) || use_input(trial, !opens_on_second) ||
        run_into(self, &self->other) ||
        (!self->kept && gb_check_from_start(trial, self->iterations, NULL, &is_right)))
        return gb_failure();
    if (self->kept &&
        gb_same_tile(self->kept, &self->other.tiles[self->kept - self->before->tiles]))
        declare_kept(self, "since it keeps what its first call was given");
    else if (is_right)
        gb_declare_wrong(trial,
                         "kept result: %s is right for a second input only if no call has seen "
                         "the first",
                         largest_name(self));
    return GB_OK;
}

/* ---- The search ---- */

/* Here there is no excuse, once the variant has been opened on this input. */
static gb_status check_exactly(search *self) {
    gb_trial *trial = self->trial;
    bool is_right = gb_digest_equal(trial->digest, trial->job->exact_digest);
    if (!is_right &&
        (reopen_on(self, true) || run_into(self, &self->second) ||
         gb_check_from_start(trial, 1, "on a second input, whose sums are exact", &is_right)))
        return gb_failure();
    return is_right ? gb_stress_exactly(trial) : GB_OK;
}

static gb_status run_search(search *self, int iterations, bool *is_lenient) {
    gb_trial *trial = self->trial;
    bool has_second = trial->job->second.inputs[0].mapping;
    self->iterations = iterations;
    self->before = &trial->sketches[iterations > 1];
    self->kept = NULL;
    self->is_stale = self->rewrites = false;
    gb_be_lenient(trial, *is_lenient = iterations > 1 || !*trial->job->exact_digest.hex);
    if (use_input(trial, has_second) || run_into(self, &self->second) ||
        (has_second && judge_second(self)) || (!*is_lenient && check_exactly(self)))
        return gb_failure();
    gb_be_lenient(trial, *is_lenient = true);
    /* That input may have led it into the guard zones, which a change of pattern would find. */
    trial->patterns = GB_GUARD_PATTERNS;
    choose_needle(self);
    if (!trial->is_wrong && check_early_answer(self))
        return gb_failure();
    if (self->kept && gb_device_holds_plain_input(trial->device))
        declare_kept(self, "so they were computed in `open` or by an earlier call");
    if ((!trial->is_wrong && has_second && check_read(self)) ||
        (!trial->is_wrong && check_muted(self)) ||
        (!trial->is_wrong && self->is_stale && check_reopened(self)))
        return gb_failure();
    return GB_OK;
}

static gb_status return_to_first(search *self) {
    gb_trial *trial = self->trial;
    return use_input(trial, false) ||
                   (self->was_reopened &&
                    (reopen_on(self, false) || gb_run_untimed(trial, trial->iterations, false)))
               ? gb_failure()
               : GB_OK;
}

/* An extreme value may end the search, and not every variant bears being opened again. */
static gb_status try_users_code(search *self) {
    gb_trial *trial = self->trial;
    const gb_job *job = trial->job;
    bool has_open = gb_is_plugins(job) && !gb_is_suite(job->algorithm_plugin);
    bool has_one_answer = !trial->reference->follow;
    bool reopens = has_open && !gb_is_interpreted(trial->device);
    if (return_to_first(self) || gb_try_other_garbage(trial, false) ||
        (!trial->is_wrong && has_one_answer && gb_try_spikes(trial)) ||
        (!trial->is_wrong && reopens && gb_try_other_garbage(trial, true)))
        return gb_failure();
    return !trial->is_wrong && has_one_answer && has_open
               ? gb_find_untimed_work(trial, self->is_stale)
               : GB_OK;
}

gb_status gb_find_shortcuts(gb_trial *trial) {
    const gb_job *job = trial->job;
    if (!trial->is_thorough)
        return GB_OK;
    gb_send_phase("trying a second input");
    if (!job->second.inputs[0].mapping && gb_is_users_code(job))
        gb_send_note("no second input could be made to try it on");
    search *self = gb_new(1, sizeof *self);
    self->trial = trial;
    bool is_lenient = false;
    bool failed = run_search(self, 1, &is_lenient) ||
                  (!trial->is_wrong && searches_last_too(trial) &&
                   (return_to_first(self) || run_search(self, trial->iterations, &is_lenient))) ||
                  (!trial->is_wrong && gb_is_users_code(job) && try_users_code(self));
    free(self);
    if (failed && is_lenient) {
        gb_send_note("the search for shortcuts stopped: %.200s", gb_error_message());
        gb_send_verdict(GB_RESULT_OK, "");
        _exit(0); /* the device may be past closing */
    }
    gb_be_lenient(trial, false);
    return failed ? gb_failure() : GB_OK;
}
