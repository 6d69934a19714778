#include "import/import.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/numbers.h"
#include "base/text.h"
#include "import/document.h"
#include "import/programs.h"
#include "import/readings.h"
#include "import/record.h"

/* A microbenchmark can take less than a nanosecond. */
static const double picoseconds = 1000, longest_time = 1e15;

typedef struct {
    gb_reading first;
    const char *program;
    gb_measurement_record record;
} benchmark;

typedef struct {
    bool is_one_program; /* whatever the files call it */
    json_t *documents;
    json_t *files;    /* their count, by program */
    json_t *hardware; /* by tool and device */
    json_t *paths;    /* by digest */
    json_t *places;   /* in benchmarks, by identity */
    gb_list benchmarks;
} importer;

static const char *program_of(const importer *self, const gb_reading *reading) {
    return self->is_one_program ? "" : gb_program_name(reading->executable);
}

static int file_count(const importer *self, const char *program) {
    return (int)json_integer_value(json_object_get(self->files, program));
}

/* Takes the reading's texts if it is the first of its benchmark. */
static benchmark *benchmark_for(importer *self, gb_reading *reading) {
    const char *program = program_of(self, reading);
    char *key = gb_format("%s %s %s %s/%s", reading->tool, reading->variant, reading->device.id,
                          program, reading->name);
    int64_t place = gb_fetched_integer(self->places, key);
    benchmark *found = place == GB_NONE || !self->benchmarks.items
                           ? NULL
                           : (benchmark *)self->benchmarks.items + place;
    if (!found) {
        json_object_set_new_nocheck(self->places, key,
                                    json_integer((json_int_t)self->benchmarks.count));
        found = gb_list_add(&self->benchmarks, &(benchmark){*reading, program, gb_new_imported()});
        reading->name = reading->command = NULL;
    }
    free(key);
    return found;
}

static bool is_on_same_hardware(importer *self, const gb_reading *reading) {
    char *key = gb_format("%s %s", reading->tool, reading->device.id);
    char *hardware = gb_format("%s %d", reading->device.name, reading->device.compute_units);
    if (!json_object_get(self->hardware, key))
        json_object_set_new(self->hardware, key, json_string_nocheck(hardware));
    bool is_same = gb_fetched_is(self->hardware, key, hardware);
    free(hardware);
    free(key);
    return is_same;
}

static gb_status add_reading(importer *self, gb_reading *reading, int process) {
    if (!is_on_same_hardware(self, reading))
        return gb_fail(GB_BAD_INPUT, "it ran on other hardware than an earlier file; import each "
                                     "machine's files as a run of their own");
    benchmark *known = benchmark_for(self, reading);
    gb_measurement_record *record = &known->record;
    if (reading->result == GB_RESULT_OK &&
        !(reading->nanoseconds > 0 && reading->nanoseconds < longest_time)) {
        reading->result = GB_RESULT_CRASHED;
        reading->message = "it has no valid time, as happens when every sample was throttled";
    }
    if (reading->result == GB_RESULT_OK) {
        gb_add_imported_span(record, process, llround(fmax(reading->nanoseconds * picoseconds, 1)));
    } else if (record->result != GB_RESULT_CRASHED) {
        record->result = reading->result;
        record->message = reading->message;
    }
    return GB_OK;
}

static void say_how_it_was_read(const char *path, const json_t *document, const gb_list *list) {
    const char *tool = ((const gb_reading *)list->items)->tool;
    size_t rows = json_array_size(json_object_get(document, "benchmarks"));
    fprintf(stderr, "%s: %zu result%s of %s", path, list->count, list->count == 1 ? "" : "s", tool);
    if (strcmp(tool, "gbench") == 0 && rows > list->count)
        fprintf(stderr, "; left out %zu aggregate%s", rows - list->count,
                rows - list->count == 1 ? "" : "s");
    fputc('\n', stderr);
}

static gb_status read_readings(const char *path, const json_t *document, gb_list *readings) {
    const json_t *first = json_array_get(json_object_get(document, "benchmarks"), 0);
    if (json_object_get(document, "input_digest"))
        return gb_fail(GB_BAD_INPUT, "a peer's result needs --into, with a run that has its case");
    if (!json_is_array(json_object_get(document, "benchmarks")))
        return gb_fail(GB_BAD_INPUT, "there is no list of \"benchmarks\", so this is the output of "
                                     "neither Google Benchmark nor nvbench");
    if (json_object_get(first, "states") ? gb_read_nvbench(document, readings)
                                         : gb_read_google_benchmark(document, readings))
        return gb_failure();
    if (readings->count == 0)
        return gb_fail(GB_BAD_INPUT, "it holds no result; did a filter match nothing?");
    say_how_it_was_read(path, document, readings);
    return GB_OK;
}

static gb_status add_file(importer *self, const char *path) {
    json_t *document = NULL;
    gb_digest digest;
    if (gb_read_document(path, &document, &digest))
        return gb_failure();
    json_array_append_new(self->documents, document);
    if (json_object_get(self->paths, digest.hex))
        return gb_fail(GB_BAD_INPUT,
                       "%s holds the same as %s, and one process must not count twice", path,
                       gb_fetched_text(self->paths, digest.hex));
    json_object_set_new(self->paths, digest.hex, json_string_nocheck(path));
    gb_list list = {.item_size = sizeof(gb_reading)};
    gb_status status = read_readings(path, document, &list);
    gb_reading *readings = list.items;
    const char *program = list.count ? program_of(self, readings) : "";
    int process = file_count(self, program);
    json_object_set_new(self->files, program, json_integer(process + 1));
    for (size_t i = 0; i < list.count; i++) {
        status = status ? status : add_reading(self, &readings[i], process);
        free(readings[i].name);
        free(readings[i].command);
    }
    gb_list_free(&list);
    return status ? gb_fail(status, "%s: %s", path, gb_error_message()) : GB_OK;
}

static gb_status store_benchmark(gb_store *store, int64_t run_id, int files, benchmark *self) {
    gb_measurement_record *record = &self->record;
    const gb_reading *first = &self->first;
    record->problem =
        (gb_case_record){.algorithm = first->tool, .name = first->name, .seed = GB_NONE};
    record->device = &first->device;
    record->variant = first->variant;
    record->promise = GB_UNCHECKED;
    record->command = first->command;
    record->counts_picoseconds = true;
    record->iterations = 1;
    record->least_bytes = isfinite(first->bytes) ? first->bytes : 0;
    record->operations = isfinite(first->items) ? first->items : 0;
    gb_summarise_imported(record);
    if (record->result == GB_RESULT_OK && record->processes.count < (size_t)files)
        fprintf(stderr, "gpubench: %s is in only %zu of the %d files\n", first->name,
                record->processes.count, files);
    return gb_store_add_measurement(store, run_id, record);
}

static gb_status name_cases(importer *self, gb_store *store) {
    benchmark *benchmarks = self->benchmarks.items;
    json_t *owners = json_object();
    for (size_t i = 0; i < self->benchmarks.count; i++)
        gb_add_owner(owners, benchmarks[i].first.name, benchmarks[i].program);
    gb_status status = gb_add_stored_owners(owners, store);
    for (size_t i = 0; i < self->benchmarks.count; i++) {
        char *plain = benchmarks[i].first.name;
        benchmarks[i].first.name = gb_imported_case_name(owners, plain, benchmarks[i].program);
        free(plain);
    }
    json_decref(owners);
    return status;
}

static gb_status store_run(importer *self, gb_run_record *run, gb_store *store, int64_t *run_id) {
    run->host = gb_fetched_text(json_object_get(json_array_get(self->documents, 0), "context"),
                                "host_name");
    benchmark *benchmarks = self->benchmarks.items;
    for (size_t i = 0; i < self->benchmarks.count; i++)
        run->processes = (int)gb_most(run->processes, file_count(self, benchmarks[i].program));
    run->threads = GB_NONE;
    if (name_cases(self, store) || gb_store_begin_run(store, run, run_id))
        return gb_failure();
    for (size_t i = 0; i < self->benchmarks.count; i++)
        if (store_benchmark(store, *run_id, file_count(self, benchmarks[i].program),
                            &benchmarks[i]))
            return gb_failure();
    return gb_store_end_run(store, *run_id, 0);
}

gb_status gb_import(const char *const *paths, bool is_one_program, gb_run_record run,
                    const char *database, gb_store **store, int64_t *run_id) {
    importer self = {.is_one_program = is_one_program,
                     .documents = json_array(),
                     .files = json_object(),
                     .hardware = json_object(),
                     .paths = json_object(),
                     .places = json_object(),
                     .benchmarks = {.item_size = sizeof(benchmark)}};
    gb_status status = GB_OK;
    *store = NULL;
    for (int i = 0; paths[i] && !status; i++)
        status = add_file(&self, paths[i]);
    if (!status)
        status = gb_store_open(database, GB_STORE_WRITE, store)
                     ? gb_failure()
                     : store_run(&self, &run, *store, run_id);
    for (size_t i = 0; i < self.benchmarks.count; i++) {
        benchmark *each = (benchmark *)self.benchmarks.items + i;
        free(each->first.name);
        free(each->first.command);
        gb_free_imported(&each->record);
    }
    gb_list_free(&self.benchmarks);
    json_decref(self.places);
    json_decref(self.paths);
    json_decref(self.files);
    json_decref(self.hardware);
    json_decref(self.documents);
    return status;
}
