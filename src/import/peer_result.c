#include <math.h>
#include <string.h>

#include "base/text.h"
#include "import/document.h"
#include "import/peer.h"
#include "import/record.h"

/* A looser check could hardly fail. */
static const double most_tolerance = 0.1;
static const double longest_iteration = 1e14;
enum { MOST_TIMES = 10000 };

static gb_status add_repetition(gb_measurement_record *record, const json_t *times) {
    int number = (int)record->repetitions.count;
    if (!record->iterations || json_array_size(times) != (size_t)record->iterations)
        return gb_fail(GB_BAD_INPUT, "every repetition must list the same number of times");
    int64_t span = 0;
    for (int i = 0; i < record->iterations; i++) {
        double time = json_number_value(json_array_get(times, i));
        if (!(time >= 1 && time <= longest_iteration))
            return gb_fail(GB_BAD_INPUT, "repetition %d: a time must be from 1 to %g nanoseconds",
                           number, longest_iteration);
        gb_list_add(&record->datapoints, &(gb_datapoint_record){.repetition = number,
                                                                .iteration = i,
                                                                .stage = "peer",
                                                                .chunk = GB_NONE,
                                                                .start = span,
                                                                .duration = llround(time)});
        span += llround(time);
    }
    gb_add_imported_span(record, 0, span);
    return GB_OK;
}

static gb_status add_repetitions(gb_measurement_record *record, const json_t *repetitions) {
    size_t count = json_array_size(repetitions);
    record->iterations = (int64_t)json_array_size(json_array_get(repetitions, 0));
    if (count == 0 || count * record->iterations > MOST_TIMES)
        return gb_fail(GB_BAD_INPUT, "\"repetitions\" must hold lists with 1 to %d times in all",
                       MOST_TIMES);
    for (size_t i = 0; i < count; i++)
        if (add_repetition(record, json_array_get(repetitions, i)))
            return gb_failure();
    return GB_OK;
}

static gb_status read_fields(gb_peer_result *peer) {
    json_t *repetitions = NULL;
    json_error_t error;
    if (json_unpack_ex(peer->document, &error, 0, "{ss ss ss ss ss ss s?F s?s sF so so}", "case",
                       &peer->name, "input_digest", &peer->input_digest, "variant", &peer->variant,
                       "library", &peer->library, "device", &peer->device, "host", &peer->host,
                       "threads", &peer->threads, "metric", &peer->metric, "tolerance",
                       &peer->tolerance, "outputs", &peer->outputs, "repetitions", &repetitions))
        return gb_fail(GB_BAD_INPUT, "it is not a peer's result: %s", error.text);
    size_t length = strlen(peer->variant);
    if (length == 0 || length >= GB_NAME_SIZE ||
        strspn(peer->variant, "abcdefghijklmnopqrstuvwxyz0123456789_") != length)
        return gb_fail(GB_BAD_INPUT, "\"variant\" must be 1 to %d of a-z, 0-9 and _",
                       GB_NAME_SIZE - 1);
    if (!(peer->tolerance >= 0 && peer->tolerance <= most_tolerance))
        return gb_fail(GB_BAD_INPUT, "\"tolerance\" must be from 0 to %g", most_tolerance);
    if (json_object_size(peer->outputs) == 0)
        return gb_fail(GB_BAD_INPUT, "\"outputs\" names no file, so nothing can be checked");
    return add_repetitions(&peer->record, repetitions);
}

gb_status gb_read_peer_result(const char *path, gb_peer_result *peer) {
    *peer = (gb_peer_result){.path = path, .record = gb_new_imported()};
    gb_digest unused;
    if (gb_read_document(path, &peer->document, &unused))
        return gb_failure();
    return read_fields(peer) ? gb_fail(GB_BAD_INPUT, "%s: %s", path, gb_error_message()) : GB_OK;
}

void gb_free_peer_result(gb_peer_result *peer) {
    gb_free_imported(&peer->record);
    json_decref(peer->document);
}
