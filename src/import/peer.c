#include "base/host.h"
#include "import/document.h"
#include "import/import.h"
#include "io/lines.h"
#include "measure/cases.h"
#include "measure/reference.h"
#include "results/store.h"
#include "run/prepare.h"
#include "run/replay.h"

/* A looser check could hardly fail. */
static const double most_tolerance = 0.1;
static const double longest_iteration = 1e14;
enum { MOST_TIMES = 10000 };

static gb_status add_repetition(gb_measurement_record *record, const json_t *times) {
    int number = (int)record->repetitions->len;
    if (json_array_size(times) != (size_t)record->iterations)
        return gb_fail(GB_BAD_INPUT, "every repetition must list the same number of times");
    int64_t span = 0;
    for (int i = 0; i < record->iterations; i++) {
        double time = json_number_value(json_array_get(times, i));
        if (!(time >= 1 && time <= longest_iteration))
            return gb_fail(GB_BAD_INPUT, "repetition %d: a time must be from 1 to %g nanoseconds",
                           number, longest_iteration);
        gb_append(record->datapoints, &(gb_datapoint_record){.repetition = number,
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
    GB_EACH_ITEM (times, repetitions)
        if (add_repetition(record, times))
            return gb_failure();
    return GB_OK;
}

/* Takes a member out of those that are left, and notes the first that is amiss. Whole numbers have
 * been read as reals too. */
static json_t *take(gb_peer_result *peer, json_t *left, const char *key, json_type type,
                    bool is_optional) {
    static const char *const kinds[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_STRING] = "text",
                                        [JSON_REAL] = "a number"};
    json_t *value = json_object_get(peer->document, key);
    json_object_del(left, key);
    if (!peer->fault && (value && !json_is_null(value) ? json_typeof(value) != type : !is_optional))
        peer->fault =
            gb_intern("it is not a peer's result, which has %s as \"%s\"", kinds[type], key);
    return value;
}

/* A misspelt optional key would change the check unseen. */
static void say_how_it_was_read(const gb_peer_result *peer, json_t *left) {
    fprintf(stderr, "%s: %s on %s, %s of %s", peer->path, peer->variant,
            gb_excerpt_of(peer->device).text,
            gb_counted(peer->record.repetitions->len, "repetition").text,
            gb_counted(peer->record.iterations, "iteration").text);
    for (void *at = json_object_iter(left); at; at = json_object_iter_next(left, at))
        fprintf(stderr, "%s \"%s\"", at == json_object_iter(left) ? "; left out" : ",",
                gb_excerpt_of(json_object_iter_key(at)).text);
    fputc('\n', stderr);
}

static gb_status read_fields(gb_peer_result *peer, json_t *left) {
    peer->name = json_string_value(take(peer, left, "case", JSON_STRING, false));
    peer->input_digest = json_string_value(take(peer, left, "input_digest", JSON_STRING, false));
    peer->variant = json_string_value(take(peer, left, "variant", JSON_STRING, false));
    peer->library = json_string_value(take(peer, left, "library", JSON_STRING, false));
    peer->device = json_string_value(take(peer, left, "device", JSON_STRING, false));
    peer->host = json_string_value(take(peer, left, "host", JSON_STRING, false));
    peer->threads = json_number_value(take(peer, left, "threads", JSON_REAL, true));
    peer->metric = json_string_value(take(peer, left, "metric", JSON_STRING, true));
    peer->tolerance = json_number_value(take(peer, left, "tolerance", JSON_REAL, false));
    peer->outputs = take(peer, left, "outputs", JSON_OBJECT, false);
    const json_t *repetitions = take(peer, left, "repetitions", JSON_ARRAY, false);
    if (peer->fault)
        return gb_fail(GB_BAD_INPUT, "%s", peer->fault);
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
    *peer = (gb_peer_result){.path = path, .record = gb_new_measurement()};
    gb_digest unused;
    if (gb_read_document(path, &peer->document, &unused))
        return gb_failure();
    json_auto_t *left = json_copy(peer->document);
    if (read_fields(peer, left))
        return gb_blame(path);
    say_how_it_was_read(peer, left);
    return GB_OK;
}

void gb_free_peer_result(gb_peer_result *peer) {
    gb_free_details(&peer->record);
    json_decref(peer->document);
}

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
        return gb_refuse(file, "outputs of the type %s cannot be read", gb_type_name(output->type));
    int folder = *file == '/' ? 0 : (int)(basename(peer->path) - peer->path);
    g_autofree char *path = g_strdup_printf("%.*s%s", folder, peer->path, file);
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
    gb_append_text(peer->message, sizeof peer->message, "; %s off by %s, %s %g%%", what,
                   isfinite(error) ? gb_format_short("%.2g%%", 100 * error).text : "\u221e",
                   is_within ? "within" : "beyond", 100 * peer->tolerance);
}

static const gb_metric *metric_named(const gb_metric *metrics, const char *name) {
    for (int i = 0; i < GB_MAX_METRICS && *metrics[i].name; i++)
        if (strcmp(metrics[i].name, name) == 0)
            return &metrics[i];
    return NULL;
}

/* A reference that follows variants has no cached run of its own. */
static gb_status find_metrics(gb_ready_case *ready, gb_metric *metrics) {
    const double patience = 3600;
    const gb_reference *reference = ready->planned->algorithm->reference;
    if (reference->follow) {
        gb_outputs outputs;
        bool failed =
            gb_outputs_new(&ready->outline, &outputs) ||
            gb_run_reference(reference, &ready->problem, &ready->outline, &outputs, NULL) ||
            (reference->measure && reference->measure(&ready->problem, outputs.arrays, metrics));
        gb_outputs_free(&outputs);
        return failed ? gb_failure() : GB_OK;
    }
    if (!ready->answers &&
        gb_case_find_answers(ready,
                             (gb_process_limits){.threads = gb_host_cores(), .timeout = patience}))
        return gb_failure();
    if (!ready->answers)
        return gb_fail(GB_FAILED, "%s", ready->obstacle.message);
    memcpy(metrics, ready->answers->metrics, sizeof ready->answers->metrics);
    return GB_OK;
}

static gb_status compare_metric(gb_ready_case *ready, gb_peer_result *peer, const gb_outputs *got) {
    gb_metric own[GB_MAX_METRICS] = {0};
    if (find_metrics(ready, own))
        return gb_failure();
    const gb_metric *expected = metric_named(own, peer->metric);
    if (!expected)
        return gb_fail(GB_BAD_INPUT, "the reference has no final metric %s", peer->metric);
    gb_metric metrics[GB_MAX_METRICS] = {0};
    if (ready->planned->algorithm->reference->measure(&ready->problem, got->arrays, metrics))
        return gb_failure();
    const gb_metric *found = metric_named(metrics, peer->metric);
    gb_metric_record kept = {.iteration = GB_NONE, .value = found ? found->value : NAN};
    gb_copy_text(kept.name, sizeof kept.name, peer->metric);
    gb_append(peer->record.metrics, &kept);
    judge(peer, peer->metric,
          kept.value == expected->value ? 0 : fabs(kept.value / expected->value - 1));
    return GB_OK;
}

static void compare_output(gb_peer_result *peer, const char *name, const gb_array *got,
                           const gb_array *expected) {
    int64_t count = got->rows * got->cols;
    g_autofree double *allowed = gb_new(count, sizeof *allowed);
    for (int64_t i = 0; i < count; i++)
        allowed[i] = peer->tolerance * fabs(gb_array_at(expected, i / got->cols, i % got->cols));
    gb_diff_record diff = {.repetition = (int)peer->record.repetitions->len - 1,
                           .iteration = (int)peer->record.iterations - 1};
    gb_copy_text(diff.output, sizeof diff.output, name);
    gb_diff_arrays(got, expected, allowed, &diff);
    gb_append(peer->record.diffs, &diff);
    judge(peer, name, diff.max_relative);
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

/* Element by element, or else, where rounding or its own random choices send it another way, by a
 * metric that the reference takes of the final outputs. */
static gb_status check_peer(gb_ready_case *ready, gb_peer_result *peer) {
    const gb_algorithm *algorithm = ready->planned->algorithm;
    if (ready->obstacle.result != GB_RESULT_OK)
        return gb_fail(GB_FAILED, "%s", ready->obstacle.message);
    if (algorithm->reference->follow && !peer->metric)
        return gb_fail(GB_BAD_INPUT, "%s has many right outputs, so a result needs a metric",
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

typedef struct {
    const gb_algorithm *const *algorithms;
    gb_stored_run run;
    GArray *measurements;
    GArray *peers; /* gb_peer_result */
} importer;

static bool is_beside(const gb_measurement_record *row, const gb_peer_result *peer) {
    return g_str_equal(row->problem.name, peer->name) &&
           g_str_equal(row->problem.input_digest, peer->input_digest) &&
           g_str_equal(row->device->id, peer->device);
}

static gb_status find_place(const importer *self, gb_peer_result *peer) {
    bool is_known = false;
    GB_EACH_IN (const gb_measurement_record, row, self->measurements) {
        if (!is_beside(row, peer))
            continue;
        is_known |= g_str_equal(row->variant, peer->variant);
        peer->ours = peer->ours ? peer->ours : row;
    }
    if (!peer->ours)
        return gb_fail(GB_BAD_INPUT, "run %" PRId64 " has no result on %s for %s with that input",
                       self->run.id, peer->device, peer->name);
    for (const gb_peer_result *earlier = (gb_peer_result *)self->peers->data; earlier < peer;
         earlier++)
        is_known |= earlier->ours == peer->ours && strcmp(earlier->variant, peer->variant) == 0;
    if (is_known)
        return gb_fail(GB_BAD_INPUT, "its case has a result of %s on %s already", peer->variant,
                       peer->device);
    if (!g_str_equal(peer->ours->run->host, peer->host))
        return gb_fail(GB_BAD_INPUT, "it was timed on the host %s, and run %" PRId64 " on %s",
                       peer->host, self->run.id, peer->ours->run->host);
    const gb_device_info *device = peer->ours->device;
    if (device->is_cpu && peer->threads != device->compute_units)
        return gb_fail(GB_BAD_INPUT, "it had %g threads, and run %" PRId64 " had %d", peer->threads,
                       self->run.id, device->compute_units);
    return GB_OK;
}

static gb_status add_file(importer *self, const char *path) {
    gb_peer_result *added = gb_append(self->peers, NULL);
    if (gb_read_peer_result(path, added))
        return gb_failure();
    return find_place(self, added) ? gb_blame(path) : GB_OK;
}

/* Makes the input of the first one's case again, once for all those that share it. */
static gb_status check_case(const importer *self, gb_peer_result *first,
                            const gb_peer_result *end) {
    g_autoptr(GArray) cases = gb_new_cases();
    g_autoptr(gb_ready_case) ready = gb_new(1, sizeof *ready);
    gb_status status = GB_OK;
    if (gb_plan_stored_case(self->algorithms, self->measurements, first->ours, NULL, cases) ||
        gb_case_open((const gb_planned_case *)cases->data, ready))
        status = gb_blame(first->path);
    for (gb_peer_result *each = first; each < end && !status; each++)
        if (each->ours->case_id == first->ours->case_id && check_peer(ready, each))
            status = gb_blame(each->path);
    return status;
}

static gb_status store_peer(const importer *self, gb_peer_result *each) {
    const gb_measurement_record *ours = each->ours;
    gb_measurement_record *record = &each->record;
    record->problem = ours->problem;
    record->device = ours->device; /* so that it shares its ceilings */
    record->input_path = ours->input_path;
    record->input_note = ours->input_note;
    record->variant = each->variant;
    record->settings = "{}";
    record->promise = gb_promise_names[GB_TOLERANCE];
    record->message = each->message;
    record->least_bytes = ours->least_bytes;
    record->operations = ours->operations;
    record->arithmetic = ours->arithmetic;
    record->origin = GB_ORIGIN_PEER;
    gb_summarise(record);
    return gb_store_add_measurement(self->run.store, self->run.id, record);
}

/* The name may lead to another file than the database. */
static gb_status open_for_writing(const char *database, const char *name, gb_stored_run *run) {
    g_auto(gb_stored_run) found = {0};
    if (gb_store_open_run(database, name, &found))
        return gb_failure();
    run->id = found.id;
    return gb_store_open(gb_store_path(found.store), GB_STORE_WRITE, &run->store);
}

gb_status gb_import_peers(const gb_algorithm *const *algorithms, const char *const *paths,
                          const char *database, const char *name, gb_stored_run *run,
                          bool *is_any_wrong) {
    if (open_for_writing(database, name, run))
        return gb_failure();
    g_autoptr(GArray) peers = GB_ARRAY_OF(gb_peer_result);
    importer self = {algorithms, *run, .peers = peers};
    gb_status status = gb_load_stored(*run, &self.measurements);
    for (; *paths && !status; paths++)
        status = add_file(&self, *paths);
    gb_peer_result *all = (gb_peer_result *)self.peers->data;
    size_t count = self.peers->len;
    for (size_t i = 0; i < count && !status; i++)
        if (!*all[i].message)
            status = check_case(&self, &all[i], all + count);
    for (size_t i = 0; i < count; i++) {
        status = status ? status : store_peer(&self, &all[i]);
        *is_any_wrong |= !status && all[i].record.result == GB_RESULT_WRONG;
        gb_free_peer_result(&all[i]);
    }
    g_clear_pointer(&self.measurements, g_array_unref);
    return status;
}
