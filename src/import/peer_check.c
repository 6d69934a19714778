/* A peer's final outputs before the reference: element by element, or else, where rounding or its
 * own random choices send it another way, by a metric that the reference takes of them. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/host.h"
#include "base/text.h"
#include "import/peer.h"
#include "measure/diff.h"
#include "measure/reference.h"

/* A matrix may come as one row or column. In any other shape, its values are out of place. */
static gb_status check_shape(const char *path, const gb_array *found, const gb_array *output) {
    if (found->rows * found->cols != output->rows * output->cols)
        return gb_fail(GB_BAD_INPUT, "%s has %" PRId64 " values, not %" PRId64, path,
                       found->rows * found->cols, output->rows * output->cols);
    if (found->rows > 1 && found->cols > 1 && found->rows != output->rows)
        return gb_fail(GB_BAD_INPUT,
                       "%s has %" PRId64 " rows of %" PRId64 " values, not %" PRId64 " of %" PRId64,
                       path, found->rows, found->cols, output->rows, output->cols);
    return GB_OK;
}

static gb_status read_output(const gb_peer_result *peer, const char *file, gb_array *output) {
    if (output->type != GB_F32 && output->type != GB_F64 && output->type != GB_I32)
        return gb_fail(GB_BAD_INPUT, "%s: outputs of the type %s cannot be read", file,
                       gb_type_name(output->type));
    int folder = *file == '/' ? 0 : (int)(basename(peer->path) - peer->path);
    char *path = gb_format("%.*s%s", folder, peer->path, file);
    char note[GB_NOTE_SIZE];
    gb_input input = {0};
    gb_read_request request = {
        .path = path, .type = output->type, .as_vector = output->rows == 1 || output->cols == 1};
    gb_status status = gb_input_read(&request, &input, note);
    /* A peer cannot set header, but the output's shape will show if a first row was one. */
    request.header = GB_HEADER_NO;
    if (status == GB_BAD_INPUT)
        status = gb_input_read(&request, &input, note);
    if (!status) {
        fprintf(stderr, "%s: %s\n", path, note);
        status = check_shape(path, &input.array, output);
    }
    if (!status)
        gb_array_pack(&input.array, output->data);
    gb_input_free(&input);
    free(path);
    return status;
}

static gb_status read_outputs(const gb_peer_result *peer, const gb_outline *outline,
                              gb_outputs *got) {
    const char *names[GB_MAX_OUTPUTS], *name = NULL;
    const int count = got->count;
    for (int i = 0; i < count; i++)
        names[i] = outline->outputs[i].name;
    json_t *file = NULL;
    json_object_foreach(peer->outputs, name, file) {
        int i = 0;
        while (i < count && strcmp(names[i], name) != 0)
            i++;
        if (i == count)
            return gb_fail_unknown("output", name, names, count);
        if (!json_string_length(file))
            return gb_fail(GB_BAD_INPUT, "the output %s must be the name of a file", name);
        if (read_output(peer, json_string_value(file), &got->arrays[i]))
            return gb_failure();
    }
    return GB_OK;
}

static void judge(gb_peer_result *peer, const char *what, double error) {
    bool is_within = error <= peer->tolerance;
    if (!is_within)
        peer->record.result = GB_RESULT_WRONG;
    gb_append_text(peer->message, sizeof peer->message, "; %s off by ", what);
    if (isfinite(error))
        gb_append_text(peer->message, sizeof peer->message, "%.2g%%", 100 * error);
    else
        gb_append_text(peer->message, sizeof peer->message, "\u221e");
    gb_append_text(peer->message, sizeof peer->message, ", %s %g%%",
                   is_within ? "within" : "beyond", 100 * peer->tolerance);
}

static const gb_metric *metric_named(const gb_metric *metrics, const char *name) {
    for (int i = 0; i < GB_MAX_METRICS && *metrics[i].name; i++)
        if (strcmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return NULL;
}

static gb_status compare_metric(gb_ready_case *ready, gb_peer_result *peer, const gb_outputs *got) {
    const double patience = 3600;
    if (!ready->answers &&
        gb_case_find_answers(ready,
                             (gb_process_limits){.threads = gb_host_cores(), .timeout = patience}))
        return gb_failure();
    if (!ready->answers)
        return gb_fail(GB_FAILED, "%s", ready->obstacle.message);
    const gb_metric *expected = metric_named(ready->answers->metrics, peer->metric);
    if (!expected)
        return gb_fail(GB_BAD_INPUT, "the reference has no final metric %s", peer->metric);
    gb_metric metrics[GB_MAX_METRICS] = {0};
    if (ready->planned->algorithm->reference->measure(&ready->problem, got->arrays, metrics))
        return gb_failure();
    const gb_metric *found = metric_named(metrics, peer->metric);
    gb_metric_record kept = {.iteration = GB_NONE, .value = found ? found->value : NAN};
    gb_copy_text(kept.name, sizeof kept.name, peer->metric);
    gb_list_add(&peer->record.metrics, &kept);
    judge(peer, peer->metric,
          kept.value == expected->value ? 0 : fabs(kept.value / expected->value - 1));
    return GB_OK;
}

static void compare_output(gb_peer_result *peer, const char *name, const gb_array *got,
                           const gb_array *expected) {
    int64_t count = got->rows * got->cols;
    double *allowed = gb_new(count, sizeof *allowed);
    for (int64_t i = 0; i < count; i++)
        allowed[i] = peer->tolerance * fabs(gb_array_at(expected, i / got->cols, i % got->cols));
    gb_diff_record diff = {.repetition = (int)peer->record.repetitions.count - 1,
                           .iteration = (int)peer->record.iterations - 1};
    gb_copy_text(diff.output, sizeof diff.output, name);
    gb_diff_arrays(got, expected, allowed, &diff);
    gb_list_add(&peer->record.diffs, &diff);
    judge(peer, name, diff.max_relative);
    free(allowed);
}

static gb_status compare_outputs(const gb_ready_case *ready, gb_peer_result *peer,
                                 const gb_outputs *got) {
    gb_outputs expected;
    gb_status status = gb_outputs_new(&ready->outline, &expected);
    if (!status)
        status = gb_run_reference(ready->planned->algorithm->reference, &ready->problem,
                                  &ready->outline, &expected, NULL);
    for (int i = 0; i < got->count && !status; i++)
        if (json_object_get(peer->outputs, ready->outline.outputs[i].name))
            compare_output(peer, ready->outline.outputs[i].name, &got->arrays[i],
                           &expected.arrays[i]);
    gb_outputs_free(&expected);
    return status;
}

gb_status gb_check_peer(gb_ready_case *ready, gb_peer_result *peer) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    if (ready->obstacle.result != GB_RESULT_OK)
        return gb_fail(GB_FAILED, "%s", ready->obstacle.message);
    if (algorithm->reference->follow)
        return gb_fail(GB_BAD_INPUT, "%s is checked at every iteration, so its peers are plug-ins",
                       algorithm->name);
    gb_append_text(peer->message, sizeof peer->message, "imported from %.100s", peer->library);
    gb_outputs got;
    gb_status status = GB_OK;
    if (gb_outputs_new(&ready->outline, &got) || read_outputs(peer, &ready->outline, &got) ||
        (peer->metric ? compare_metric(ready, peer, &got) : compare_outputs(ready, peer, &got)))
        status = gb_failure();
    gb_outputs_free(&got);
    return status;
}
