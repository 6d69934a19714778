#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "import/document.h"
#include "import/peer.h"
#include "io/excerpt.h"
#include "results/summary.h"

/* A looser check could hardly fail. */
static const double most_tolerance = 0.1;
static const double longest_iteration = 1e14;
enum { MOST_TIMES = 10000 };

static gb_status add_repetition(gb_measurement_record *record, const json_t *times) {
    int number = (int)record->repetitions.count;
    if (json_array_size(times) != (size_t)record->iterations)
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
    gb_add_span(record, 0, (double)span);
    return GB_OK;
}

static gb_status add_repetitions(gb_measurement_record *record, const json_t *repetitions) {
    size_t count = json_array_size(repetitions);
    record->iterations = (int64_t)json_array_size(json_array_get(repetitions, 0));
    if (record->iterations == 0 || count * record->iterations > MOST_TIMES)
        return gb_fail(GB_BAD_INPUT, "\"repetitions\" must hold lists with 1 to %d times in all",
                       MOST_TIMES);
    for (size_t i = 0; i < count; i++)
        if (add_repetition(record, json_array_get(repetitions, i)))
            return gb_failure();
    return GB_OK;
}

static const struct {
    const char *key, *kind;
    json_type type; /* whole numbers are read as reals too */
    bool is_optional;
} keys[] = {
    {"case", "text", JSON_STRING, false},         {"input_digest", "text", JSON_STRING, false},
    {"variant", "text", JSON_STRING, false},      {"library", "text", JSON_STRING, false},
    {"device", "text", JSON_STRING, false},       {"host", "text", JSON_STRING, false},
    {"threads", "a number", JSON_REAL, true},     {"metric", "text", JSON_STRING, true},
    {"tolerance", "a number", JSON_REAL, false},  {"outputs", "an object", JSON_OBJECT, false},
    {"repetitions", "a list", JSON_ARRAY, false},
};

enum { KEY_COUNT = sizeof keys / sizeof *keys };

static gb_status check_kinds(const json_t *document) {
    for (size_t i = 0; i < KEY_COUNT; i++) {
        const json_t *value = json_object_get(document, keys[i].key);
        if (value && !json_is_null(value) ? json_typeof(value) != keys[i].type
                                          : !keys[i].is_optional)
            return gb_fail(GB_BAD_INPUT, "it is not a peer's result, which has %s as \"%s\"",
                           keys[i].kind, keys[i].key);
    }
    return GB_OK;
}

static bool is_known(const char *key) {
    for (size_t i = 0; i < KEY_COUNT; i++)
        if (strcmp(key, keys[i].key) == 0)
            return true;
    return false;
}

/* A misspelt optional key would change the check unseen. */
static void say_how_it_was_read(const gb_peer_result *peer) {
    size_t repetitions = peer->record.repetitions.count;
    fprintf(stderr, "%s: %s on %s, %zu repetition%s of %" PRId64 " iteration%s", peer->path,
            peer->variant, gb_excerpt_of(peer->device).text, repetitions,
            repetitions == 1 ? "" : "s", peer->record.iterations,
            peer->record.iterations == 1 ? "" : "s");
    const char *key = NULL, *separator = "; left out";
    json_t *value = NULL;
    json_object_foreach(peer->document, key, value) {
        if (is_known(key))
            continue;
        fprintf(stderr, "%s \"%s\"", separator, gb_excerpt_of(key).text);
        separator = ",";
    }
    fputc('\n', stderr);
}

static gb_status read_fields(gb_peer_result *peer) {
    const json_t *document = peer->document;
    if (check_kinds(document))
        return gb_failure();
    peer->name = gb_member_text(document, "case");
    peer->input_digest = gb_member_text(document, "input_digest");
    peer->variant = gb_member_text(document, "variant");
    peer->library = gb_member_text(document, "library");
    peer->device = gb_member_text(document, "device");
    peer->host = gb_member_text(document, "host");
    peer->threads = json_number_value(json_object_get(document, "threads"));
    peer->metric = json_string_value(json_object_get(document, "metric"));
    peer->tolerance = gb_member_number(document, "tolerance");
    peer->outputs = json_object_get(document, "outputs");
    size_t length = strlen(peer->variant);
    if (length == 0 || length >= GB_NAME_SIZE ||
        strspn(peer->variant, "abcdefghijklmnopqrstuvwxyz0123456789_") != length)
        return gb_fail(GB_BAD_INPUT, "\"variant\" must be 1 to %d of a-z, 0-9 and _",
                       GB_NAME_SIZE - 1);
    if (!(peer->tolerance >= 0 && peer->tolerance <= most_tolerance))
        return gb_fail(GB_BAD_INPUT, "\"tolerance\" must be from 0 to %g", most_tolerance);
    if (json_object_size(peer->outputs) == 0)
        return gb_fail(GB_BAD_INPUT, "\"outputs\" names no file, so nothing can be checked");
    return add_repetitions(&peer->record, json_object_get(document, "repetitions"));
}

gb_status gb_read_peer_result(const char *path, gb_peer_result *peer) {
    *peer = (gb_peer_result){.path = path, .record = gb_new_measurement()};
    gb_digest unused;
    if (gb_read_document(path, &peer->document, &unused))
        return gb_failure();
    if (read_fields(peer))
        return gb_fail(GB_BAD_INPUT, "%s: %s", path, gb_error_message());
    say_how_it_was_read(peer);
    return GB_OK;
}

void gb_free_peer_result(gb_peer_result *peer) {
    gb_free_details(&peer->record);
    json_decref(peer->document);
}
