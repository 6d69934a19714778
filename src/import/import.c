#include "import/import.h"

#include "import/document.h"
#include "results/store.h"

static const double longest_time = 1e15;

typedef struct {
    gb_reading first;
    const char *program;
    gb_measurement_record record;
} benchmark;

typedef struct {
    bool is_one_program; /* whatever the files call it */
    json_t *documents;
    GPtrArray *benchmarks;
    GHashTable *by_identity; /* the same benchmarks */
    json_t *file_counts;     /* by program; each of its files is its next process */
    int most_files;
    json_t *seen; /* each device's hardware, and the file of each digest */
} importer;

static void free_benchmark(void *item) {
    gb_free_details(&((benchmark *)item)->record);
    free(item);
}

/* Without its folder, which may move. */
static const char *program_name(const char *executable) {
    for (const char *slash; (slash = strpbrk(executable, "/\\"));)
        executable = slash + 1;
    return executable;
}

static const char *program_of(const importer *self, const gb_reading *reading) {
    return self->is_one_program ? "" : program_name(reading->executable);
}

static int file_count(const importer *self, const char *program) {
    return (int)json_integer_value(json_object_get(self->file_counts, program));
}

/* Gives what the key was first seen with, or NULL if this is the first time. */
static const char *seen_before(importer *self, const char *key, const char *text) {
    const char *earlier = json_string_value(json_object_get(self->seen, key));
    if (!earlier)
        json_object_set_new_nocheck(self->seen, key, json_string_nocheck(text));
    return earlier;
}

static benchmark *benchmark_for(importer *self, const gb_reading *reading) {
    const char *program = program_of(self, reading);
    const char *identity = gb_intern("%s %s %s %s/%s", reading->tool, reading->variant,
                                     reading->device.id, program, reading->name);
    benchmark *found = g_hash_table_lookup(self->by_identity, identity);
    if (found)
        return found;
    found = gb_new(1, sizeof *found);
    *found = (benchmark){*reading, program, gb_new_measurement()};
    found->record.origin = GB_ORIGIN_TOOL;
    g_ptr_array_add(self->benchmarks, found);
    g_hash_table_insert(self->by_identity, (char *)identity, found);
    return found;
}

static gb_status add_reading(importer *self, gb_reading *reading, int process) {
    const char *hardware = gb_intern("%s %d", reading->device.name, reading->device.compute_units);
    const char *earlier =
        seen_before(self, gb_intern("%s %s", reading->tool, reading->device.id), hardware);
    if (earlier && strcmp(earlier, hardware) != 0)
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
        gb_add_span(record, process, reading->nanoseconds);
    } else if (record->result != GB_RESULT_CRASHED) {
        record->result = reading->result;
        record->message = reading->message;
    }
    return GB_OK;
}

static gb_status add_readings(importer *self, const char *path, const json_t *document) {
    const json_t *rows = json_object_get(document, "benchmarks");
    if (json_object_get(document, "input_digest"))
        return gb_fail(GB_BAD_INPUT, "a peer's result needs --into, with a run that has its case");
    if (!json_is_array(rows))
        return gb_fail(GB_BAD_INPUT, "there is no list of \"benchmarks\", so this is the output of "
                                     "neither Google Benchmark nor nvbench");
    bool is_nvbench = json_object_get(json_array_get(rows, 0), "states");
    g_autoptr(GArray) readings = GB_ARRAY_OF(gb_reading);
    if ((is_nvbench ? gb_read_nvbench : gb_read_google_benchmark)(document, readings))
        return gb_failure();
    if (readings->len == 0)
        return gb_fail(GB_BAD_INPUT, "it holds no result; did a filter match nothing?");
    const gb_reading *first = (gb_reading *)readings->data;
    size_t left_out = is_nvbench ? 0 : json_array_size(rows) - readings->len;
    gb_short_text aggregates = gb_counted((int64_t)left_out, "aggregate");
    fprintf(stderr, "%s: %s of %s%s%s\n", path, gb_counted(readings->len, "result").text,
            first->tool, left_out ? "; left out " : "", left_out ? aggregates.text : "");
    int process = file_count(self, program_of(self, first));
    json_object_set_new(self->file_counts, program_of(self, first), json_integer(process + 1));
    self->most_files = MAX(self->most_files, process + 1);
    GB_EACH_IN (gb_reading, reading, readings)
        if (add_reading(self, reading, process))
            return gb_failure();
    return GB_OK;
}

static gb_status add_file(importer *self, const char *path) {
    json_t *document = NULL;
    gb_digest digest;
    if (gb_read_document(path, &document, &digest))
        return gb_failure();
    json_array_append_new(self->documents, document);
    const char *same = seen_before(self, digest.hex, path);
    if (same)
        return gb_fail(GB_BAD_INPUT,
                       "%s holds the same as %s, and one process must not count twice", path, same);
    return add_readings(self, path, document) ? gb_blame(path) : GB_OK;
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
    record->executable = first->executable;
    record->iterations = 1;
    record->least_bytes = isfinite(first->bytes) ? first->bytes : 0;
    record->operations = isfinite(first->items) ? first->items : 0;
    gb_summarise(record);
    if (record->result == GB_RESULT_OK && record->processes->len < (size_t)files)
        fprintf(stderr, "gpubench: %s is in only %u of the %d files\n", first->name,
                record->processes->len, files);
    return gb_store_add_measurement(store, run_id, record);
}

/* A name that several programs have belongs to none, which "" says. */
static void add_owner(GHashTable *owners, const char *name, const char *program) {
    const char *owner = g_hash_table_lookup(owners, name);
    if (*program)
        g_hash_table_insert(owners, (char *)name,
                            (char *)(!owner || strcmp(owner, program) == 0 ? program : ""));
}

/* Where several programs have one name, each case is called PROGRAM/NAME. Any other keeps its plain
 * name, and so its history. */
static gb_status name_cases(const GPtrArray *benchmarks, gb_store *store) {
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) stored = NULL;
    if (gb_load_imported(store, &stored))
        return gb_failure();
    GB_EACH (each, (benchmark **)benchmarks->pdata, benchmarks->len)
        add_owner(owners, (*each)->first.name, (*each)->program);
    GB_EACH_IN (const gb_measurement_record, row, stored)
        add_owner(owners, row->problem.name, program_name(row->executable));
    for (guint i = 0; i < benchmarks->len; i++) {
        benchmark *each = benchmarks->pdata[i];
        const char *plain = each->first.name;
        const char *longer = gb_intern("%s/%s", each->program, plain);
        bool is_shared = g_strcmp0(g_hash_table_lookup(owners, plain), "") == 0 ||
                         g_hash_table_contains(owners, longer);
        each->first.name = *each->program && is_shared ? longer : plain;
    }
    return GB_OK;
}

static gb_status store_run(importer *self, gb_run_record *run, gb_store *store, int64_t *run_id) {
    const json_t *context = json_object_get(json_array_get(self->documents, 0), "context");
    run->host = gb_member_text(context, "host_name");
    run->threads = GB_NONE;
    run->processes = self->most_files;
    if (name_cases(self->benchmarks, store) || gb_store_begin_run(store, run, run_id))
        return gb_failure();
    for (guint i = 0; i < self->benchmarks->len; i++) {
        benchmark *each = self->benchmarks->pdata[i];
        if (store_benchmark(store, *run_id, file_count(self, each->program), each))
            return gb_failure();
    }
    return gb_store_end_run(store, *run_id, 0);
}

gb_status gb_import(const char *const *paths, bool is_one_program, gb_run_record run,
                    const char *database, gb_stored_run *stored) {
    json_auto_t *documents = json_array(), *file_counts = json_object(), *seen = json_object();
    g_autoptr(GPtrArray) benchmarks = g_ptr_array_new_with_free_func(free_benchmark);
    g_autoptr(GHashTable) by_identity = g_hash_table_new(NULL, NULL);
    importer self = {is_one_program, documents, benchmarks, by_identity, file_counts, .seen = seen};
    for (; *paths; paths++)
        if (add_file(&self, *paths))
            return gb_failure();
    if (gb_store_open(database, GB_STORE_WRITE, &stored->store))
        return gb_failure();
    return store_run(&self, &run, stored->store, &stored->id);
}
