#include "import/import.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "import/document.h"
#include "results/load.h"
#include "results/summary.h"

static const double longest_time = 1e15;

typedef struct {
    gb_reading first;
    const char *program;
    gb_measurement_record record;
} benchmark;

typedef struct {
    bool is_one_program; /* whatever the files call it */
    json_t *documents;
    GPtrArray *benchmarks, *memory;
    /* Their keys lie in the documents or the memory. */
    GHashTable *by_identity; /* the same benchmarks */
    GHashTable *file_counts; /* by program; each of its files is its next process */
    GHashTable *hardware;    /* by tool and device */
    GHashTable *paths;       /* by digest */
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
    const int *count = g_hash_table_lookup(self->file_counts, program);
    return count ? *count : 0;
}

static benchmark *benchmark_for(importer *self, const gb_reading *reading) {
    const char *program = program_of(self, reading);
    char *identity = gb_keep_text(self->memory, "%s %s %s %s/%s", reading->tool, reading->variant,
                                  reading->device.id, program, reading->name);
    benchmark *found = g_hash_table_lookup(self->by_identity, identity);
    if (found)
        return found;
    found = gb_new(1, sizeof *found);
    *found = (benchmark){*reading, program, gb_new_measurement()};
    found->record.origin = GB_ORIGIN_TOOL;
    g_ptr_array_add(self->benchmarks, found);
    g_hash_table_insert(self->by_identity, identity, found);
    return found;
}

static bool is_on_same_hardware(importer *self, const gb_reading *reading) {
    char *device = gb_keep_text(self->memory, "%s %s", reading->tool, reading->device.id);
    char *hardware =
        gb_keep_text(self->memory, "%s %d", reading->device.name, reading->device.compute_units);
    const char *earlier = g_hash_table_lookup(self->hardware, device);
    g_hash_table_insert(self->hardware, device, hardware);
    return !earlier || strcmp(earlier, hardware) == 0;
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
    if ((is_nvbench ? gb_read_nvbench : gb_read_google_benchmark)(document, self->memory, readings))
        return gb_failure();
    if (readings->len == 0)
        return gb_fail(GB_BAD_INPUT, "it holds no result; did a filter match nothing?");
    const gb_reading *first = (gb_reading *)readings->data;
    size_t left_out = is_nvbench ? 0 : json_array_size(rows) - readings->len;
    fprintf(stderr, "%s: %u result%s of %s", path, readings->len, gb_plural(readings->len),
            first->tool);
    if (left_out)
        fprintf(stderr, "; left out %zu aggregate%s", left_out, gb_plural(left_out));
    fputc('\n', stderr);
    int *count = gb_keep(self->memory, g_new(int, 1));
    *count = file_count(self, program_of(self, first)) + 1;
    g_hash_table_insert(self->file_counts, (char *)program_of(self, first), count);
    GB_EACH_IN (gb_reading, reading, readings)
        if (add_reading(self, reading, *count - 1))
            return gb_failure();
    return GB_OK;
}

static gb_status add_file(importer *self, const char *path) {
    json_t *document = NULL;
    gb_digest digest;
    if (gb_read_document(path, &document, &digest))
        return gb_failure();
    json_array_append_new(self->documents, document);
    const char *same = g_hash_table_lookup(self->paths, digest.hex);
    if (same)
        return gb_fail(GB_BAD_INPUT,
                       "%s holds the same as %s, and one process must not count twice", path, same);
    g_hash_table_insert(self->paths, gb_keep_text(self->memory, "%s", digest.hex), (char *)path);
    gb_status status = add_readings(self, path, document);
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

static GHashTable *new_table(void) {
    return g_hash_table_new(g_str_hash, g_str_equal);
}

/* A name that several programs have belongs to none, which "" says. */
static void add_owner(GHashTable *owners, const char *name, const char *program) {
    const char *owner = g_hash_table_lookup(owners, name);
    if (*program)
        g_hash_table_insert(owners, (char *)name,
                            (char *)(!owner || strcmp(owner, program) == 0 ? program : ""));
}

static gb_status add_stored_owners(GHashTable *owners, gb_store *store) {
    g_autoptr(GArray) rows = NULL;
    gb_status status = gb_load_imported(store, &rows);
    GB_EACH_IN (const gb_measurement_record, row, rows)
        add_owner(owners, row->problem.name, program_name(row->executable));
    return status;
}

/* Where several programs have one name, each case is called PROGRAM/NAME. Any other keeps its plain
 * name, and so its history. */
static gb_status name_cases(const GPtrArray *benchmarks, gb_store *store, GPtrArray *memory) {
    g_autoptr(GHashTable) owners = new_table();
    for (guint i = 0; i < benchmarks->len; i++) {
        const benchmark *each = benchmarks->pdata[i];
        add_owner(owners, each->first.name, each->program);
    }
    if (add_stored_owners(owners, store))
        return gb_failure();
    for (guint i = 0; i < benchmarks->len; i++) {
        benchmark *each = benchmarks->pdata[i];
        const char *plain = each->first.name;
        const char *longer = gb_keep_text(memory, "%s/%s", each->program, plain);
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
    for (guint i = 0; i < self->benchmarks->len; i++) {
        const benchmark *each = self->benchmarks->pdata[i];
        run->processes = MAX(run->processes, file_count(self, each->program));
    }
    if (name_cases(self->benchmarks, store, self->memory) || gb_store_begin_run(store, run, run_id))
        return gb_failure();
    for (guint i = 0; i < self->benchmarks->len; i++) {
        benchmark *each = self->benchmarks->pdata[i];
        if (store_benchmark(store, *run_id, file_count(self, each->program), each))
            return gb_failure();
    }
    return gb_store_end_run(store, *run_id, 0);
}

gb_status gb_import(const char *const *paths, bool is_one_program, gb_run_record run,
                    const char *database, gb_store **store, int64_t *run_id) {
    json_auto_t *documents = json_array();
    g_autoptr(GPtrArray) benchmarks = g_ptr_array_new_with_free_func(free_benchmark);
    g_autoptr(GPtrArray) memory = gb_new_memory();
    g_autoptr(GHashTable) by_identity = new_table(), file_counts = new_table(),
                          hardware = new_table(), known_paths = new_table();
    importer self = {is_one_program, documents,   benchmarks, memory,
                     by_identity,    file_counts, hardware,   known_paths};
    *store = NULL;
    for (; *paths; paths++)
        if (add_file(&self, *paths))
            return gb_failure();
    if (gb_store_open(database, GB_STORE_WRITE, store))
        return gb_failure();
    return store_run(&self, &run, *store, run_id);
}
