/* The first iteration is run on a second input at the same addresses, and with its commands
 * dropped. An honest variant may have made something of the first input as it opened, such as
 * another layout. So a wrong answer here proves nothing, and nor does a crash: what counts is an
 * answer that is there too early, or one that stays when it has no excuse to. */
#include "measure/shortcuts.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/text.h"
#include "measure/bounds.h"
#include "measure/inputs.h"
#include "measure/send.h"
#include "measure/sketch.h"
#include "measure/stress.h"

struct gb_baseline {
    int largest;             /* of the first iteration's outputs */
    gb_sketch first;         /* of the checking pass */
    gb_sketch second, other; /* on the second input, and room for one more */
};

static const gb_array *largest_output(const gb_trial *trial) {
    return &trial->got.arrays[trial->baseline->largest];
}

static const char *largest_name(const gb_trial *trial) {
    return trial->outline.outputs[trial->baseline->largest].name;
}

static void sketch_seen(const gb_trial *trial, const gb_outputs *outputs, gb_sketch *sketch) {
    gb_take_sketch(outputs, &trial->seen, trial->variant->promise != GB_TOLERANCE, sketch);
}

void gb_keep_baseline(gb_trial *trial) {
    if (!trial->is_thorough)
        return;
    struct gb_baseline *baseline = trial->baseline = gb_new(1, sizeof *baseline);
    size_t most = 0;
    for (int i = 0; i < trial->seen.count; i++) {
        const gb_array *output = &trial->seen.arrays[i];
        if (output->data && gb_array_bytes(output) > most) {
            most = gb_array_bytes(output);
            baseline->largest = i;
        }
    }
    sketch_seen(trial, &trial->got, &baseline->first);
}

static bool is_in_inputs(const gb_input *inputs, const char *bytes, size_t size, bool anywhere) {
    for (const gb_input *input = inputs; input < inputs + GB_MAX_INPUTS; input++) {
        size_t rest = input->mapped_bytes - ((char *)input->array.data - (char *)input->mapping);
        if (input->mapping &&
            memmem(input->array.data, anywhere || rest < size ? rest : size, bytes, size))
            return true;
    }
    return false;
}

/* Whether it takes work to get the largest output: it is no fill, no input and not the start. */
static bool takes_work(gb_trial *trial) {
    enum { PARTS = 3, PART_BYTES = 512, LEAST_TO_SEARCH = 16 };
    const gb_case *problem = &trial->job->problem;
    const char *bytes = largest_output(trial)->data;
    size_t size = gb_array_bytes(largest_output(trial)), part = gb_least((int64_t)size, PART_BYTES);
    if (size < 2 || !trial->seen.arrays[trial->baseline->largest].data ||
        memcmp(bytes, bytes + 1, size - 1) == 0)
        return false;
    gb_free_review(trial);
    trial->reference->start(problem, trial->expected.arrays);
    if (trial->outline.outputs[trial->baseline->largest].is_state &&
        gb_digest_equal(gb_sample_of(trial->expected.arrays[trial->baseline->largest].data, size),
                        gb_sample_of(bytes, size)))
        return false;
    for (int i = 0; i < PARTS; i++) {
        const char *piece = bytes + (size - part) * i / (PARTS - 1);
        if (!is_in_inputs(problem->inputs, piece, part, size >= LEAST_TO_SEARCH) &&
            !is_in_inputs(problem->derived, piece, part, size >= LEAST_TO_SEARCH))
            return true;
    }
    return false;
}

static gb_status use_input(gb_trial *trial, bool is_second) {
    const gb_job *job = trial->job;
    gb_free_review(trial);
    trial->is_on_second_input = is_second;
    return gb_show_case(&job->problem, is_second ? &job->second : &job->problem)
               ? gb_failure()
               : gb_device_reload(trial->device);
}

static gb_status finish_first(gb_trial *trial, gb_sketch *sketch) {
    bool is_last = false;
    if (gb_trial_iterate(trial, 0, 1, NULL) || gb_device_collect(trial->device, NULL) ||
        gb_trial_read_after(trial, 1, &is_last))
        return gb_failure();
    sketch_seen(trial, &trial->got, sketch);
    return GB_OK;
}

static gb_status run_first(gb_trial *trial, gb_sketch *sketch) {
    return gb_trial_restart(trial) ? gb_failure() : finish_first(trial, sketch);
}

/* Also finds the places where the largest output stood before it was computed, as gb_sample. */
static gb_status run_sampled(gb_trial *trial, gb_list *early) {
    const gb_array *answer = largest_output(trial);
    size_t bytes = gb_array_bytes(answer);
    gb_list samples = {.item_size = sizeof(gb_sample)};
    bool failed = gb_trial_restart(trial) || gb_device_sample(trial->device, bytes, &samples) ||
                  finish_first(trial, &trial->baseline->second);
    gb_device_sample(trial->device, 0, NULL);
    gb_digest digest = gb_sample_of(answer->data, bytes);
    /* A small integer is in some buffer by chance. */
    for (size_t i = 0; i < samples.count && (bytes >= 16 || gb_strict_share(answer->type)); i++)
        if (gb_digest_equal(((gb_sample *)samples.items)[i].digest, digest))
            gb_list_add(early, (gb_sample *)samples.items + i);
    gb_list_free(&samples);
    return failed ? gb_failure() : GB_OK;
}

/* A tile that is the first input's, and wrong for the second. The reference is asked last. */
static gb_status find_kept_tile(gb_trial *trial, const gb_tile **kept) {
    struct gb_baseline *baseline = trial->baseline;
    bool has_asked = false, is_right = false;
    *kept = NULL;
    for (int i = 0; i < GB_TILES && !is_right && !*kept; i++) {
        const gb_tile *tile = &baseline->first.tiles[i];
        if (gb_is_blank(tile) || !gb_same_tile(tile, &baseline->second.tiles[i]))
            continue;
        if (!has_asked && gb_check_first(trial, NULL, *trial->job->exact_digest.hex, &is_right))
            return gb_failure();
        if (!has_asked)
            sketch_seen(trial, &trial->expected, &baseline->other);
        has_asked = true;
        if (!is_right && !gb_same_tile(tile, &baseline->other.tiles[i]))
            *kept = tile;
    }
    return GB_OK;
}

static void declare_kept(gb_trial *trial, const gb_tile *kept, const char *why) {
    gb_declare_wrong(trial,
                     "kept result: %s stays the same from element %" PRId64
                     " on when its input changes, %s",
                     trial->outline.outputs[kept->output].name, kept->first, why);
}

/* An answer that an earlier run has merely left behind can be taken away, and comes back. */
static gb_status check_early_answers(gb_trial *trial, const gb_list *early) {
    const gb_sample *places = early->items;
    size_t bytes = gb_array_bytes(largest_output(trial));
    bool is_needed = false;
    if (!early->count || !takes_work(trial))
        return GB_OK;
    if (gb_trial_restart(trial))
        return gb_failure();
    for (size_t i = 0; i < early->count; i++) {
        is_needed |= places[i].is_upload || places[i].buffer->kind == GB_MEMORY_WRAPPED;
        if (!is_needed && gb_device_erase(trial->device, places[i].buffer, bytes))
            return gb_failure();
    }
    if (finish_first(trial, &trial->baseline->other))
        return gb_failure();
    const gb_sample *last = &places[early->count - 1];
    if (is_needed || !gb_same_sketch(&trial->baseline->second, &trial->baseline->other))
        gb_declare_wrong(trial,
                         last->is_upload
                             ? "untimed work: %s comes from the host, and is only uploaded to %s"
                             : "untimed work: %s is taken from %s, where `open`, `restart` or an "
                               "earlier call has left it",
                         largest_name(trial), gb_buffer_name(trial->device, last->buffer).text);
    return GB_OK;
}

/* With no commands, `iterate` and `read` may well fail. */
static gb_status run_muted(gb_trial *trial, const gb_sketch *answer, bool *gives_answer) {
    bool captures = gb_may_hold(trial) && gb_device_can_watch(trial->device), is_last = false;
    gb_finding stray;
    trial->rounds += trial->rounds % 2; /* so that every output is spoilt */
    if (gb_trial_restart(trial) || gb_device_mute(trial->device, captures))
        return gb_failure();
    gb_trial_iterate(trial, 0, 1, NULL);
    if (gb_device_unmute(trial->device, &stray))
        return gb_failure();
    if (*stray.text)
        gb_declare_wrong(trial, "%s", stray.text);
    *gives_answer = !gb_trial_read_after(trial, 1, &is_last);
    sketch_seen(trial, &trial->got, &trial->baseline->other);
    *gives_answer &= gb_same_sketch(answer, &trial->baseline->other);
    return GB_OK;
}

/* The answer may be left over from the run before, but not the answer to another input. */
static gb_status check_muted(gb_trial *trial, bool follows_input) {
    bool gives_answer = false;
    if (run_muted(trial, &trial->baseline->second, &gives_answer) ||
        (gives_answer && follows_input &&
         (use_input(trial, false) || run_muted(trial, &trial->baseline->first, &gives_answer))))
        return gb_failure();
    if (gives_answer && takes_work(trial))
        gb_declare_wrong(trial,
                         "untimed work: %s is right when no timed command runs, so it comes from "
                         "`open`, `restart`, `read` or the host%s",
                         largest_name(trial),
                         follows_input ? "" : ", or `restart` does not poison it");
    return GB_OK;
}

/* One that keeps its own form of the input answers for the input that it opened on. One that keeps
 * a result answers for the input of its first call. */
static gb_status check_reopened(gb_trial *trial, const gb_tile *kept) {
    struct gb_baseline *baseline = trial->baseline;
    if (gb_trial_open(trial) || gb_trial_restart(trial) || use_input(trial, false) ||
        run_first(trial, &baseline->other))
        return gb_failure();
    bool follows_first_call =
        gb_same_tile(kept, &baseline->other.tiles[kept - baseline->first.tiles]);
    if (follows_first_call)
        declare_kept(trial, kept, "since it keeps what its first call was given");
    return GB_OK;
}

/* Here there is no excuse, once the variant has been opened on this input. */
static gb_status check_exactly(gb_trial *trial) {
    bool is_right = gb_digest_equal(trial->digest, trial->job->exact_digest);
    if (!is_right && (gb_trial_open(trial) || run_first(trial, &trial->baseline->second) ||
                      gb_check_first(trial, "on a second input, whose sums are exact in any order",
                                     true, &is_right)))
        return gb_failure();
    return is_right ? gb_stress_exactly(trial) : GB_OK;
}

static gb_status search(gb_trial *trial, bool *is_lenient) {
    const gb_job *job = trial->job;
    bool has_second = job->second.inputs[0].mapping;
    const gb_tile *kept = NULL;
    gb_list early = {.item_size = sizeof(gb_sample)};
    gb_be_lenient(trial, *is_lenient = !*job->exact_digest.hex);
    bool failed = (has_second && use_input(trial, true)) || run_sampled(trial, &early) ||
                  (has_second && find_kept_tile(trial, &kept)) ||
                  check_early_answers(trial, &early);
    gb_list_free(&early);
    if (failed || (!trial->is_wrong && !*is_lenient && check_exactly(trial)))
        return gb_failure();
    if (kept && gb_device_holds_plain_input(trial->device))
        declare_kept(trial, kept, "so it was computed in `open` or by an earlier call");
    gb_be_lenient(trial, *is_lenient = true);
    if (!trial->is_wrong && check_muted(trial, has_second && !kept))
        return gb_failure();
    return kept && !trial->is_wrong ? check_reopened(trial, kept) : GB_OK;
}

gb_status gb_find_shortcuts(gb_trial *trial) {
    const gb_job *job = trial->job;
    if (!trial->is_thorough)
        return GB_OK;
    gb_send_phase("trying a second input");
    if (!job->second.inputs[0].mapping && (gb_is_plugins(job) || *job->kernel_folder))
        gb_send_note("no second input could be made to try it on");
    bool is_lenient = false;
    gb_status status = search(trial, &is_lenient);
    if (status && is_lenient) {
        gb_send_note("the search for shortcuts stopped: %.200s", gb_error_message());
        gb_send_verdict(GB_RESULT_OK, "");
        _exit(0); /* the device may be past closing */
    }
    gb_be_lenient(trial, false);
    return status;
}
