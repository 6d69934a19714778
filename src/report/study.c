#include "report/study.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compare/comparison.h"
#include "report/keep.h"
#include "report/labels.h"
#include "report/stored.h"
#include "report/study_order.h"

bool gb_entry_is_ok(const gb_entry *entry) {
    return strcmp(entry->status, gb_result_name(GB_RESULT_OK)) == 0;
}

bool gb_entry_has_failed(const gb_entry *entry) {
    return !gb_entry_is_ok(entry) &&
           strcmp(entry->status, gb_result_name(GB_RESULT_UNSUPPORTED)) != 0;
}

bool gb_entry_is_wrong(const gb_entry *entry) {
    return strcmp(entry->status, gb_result_name(GB_RESULT_WRONG)) == 0;
}

bool gb_entry_is_reference(const gb_entry *entry) {
    return strcmp(entry->device, "reference") == 0;
}

bool gb_entry_is_unchecked(const gb_entry *entry) {
    return *gb_unchecked_mark(entry->promise);
}

typedef struct {
    gb_study *study;
    const gb_study_run *run;
    gb_list entries;
} gathering;

static const char *text_of(gathering *gathered, gb_rows *result, const char *column) {
    const char *text = gb_row_text(result, column);
    return text ? gb_keep_text(&gathered->study->memory, "%s", text) : "";
}

static void read_time(gb_rows *result, gb_entry *entry) {
    gb_time time = gb_stored_time(result);
    if (!gb_entry_is_ok(entry))
        entry->remark = entry->status;
    else if (!(time.median > 0))
        entry->remark = "ok, not timed";
    else
        entry->time = time;
}

static gb_status add_entry(gb_store *store, gb_rows *result, void *context) {
    (void)store;
    gathering *gathered = context;
    gb_entry entry = {
        .run = gathered->run,
        .id = gb_row_integer(result, "measurement_id"),
        .device_id = gb_row_integer(result, "device_id"),
        .algorithm = text_of(gathered, result, "algorithm"),
        .case_name = text_of(gathered, result, "case"),
        .parameters = text_of(gathered, result, "parameters"),
        .input_digest = text_of(gathered, result, "input_digest"),
        .variant = text_of(gathered, result, "variant"),
        .settings = text_of(gathered, result, "settings"),
        .device = text_of(gathered, result, "device"),
        .status = text_of(gathered, result, "status"),
        .promise = text_of(gathered, result, "promise"),
        .digest = text_of(gathered, result, "digest"),
        .message = text_of(gathered, result, "message"),
        .arithmetic = text_of(gathered, result, "arithmetic"),
        .ceiling_of = text_of(gathered, result, "ceiling_of"),
        .objective = text_of(gathered, result, "objective"),
        .least_bytes = gb_row_real(result, "least_bytes"),
        .operations = gb_row_real(result, "operations"),
        .runs_of_variant = gb_row_integer(result, "runs_of_variant"),
        .is_unconverged = gb_row_integer(result, "is_unconverged"),
        .threads = gb_row_integer(result, "threads"),
        .device_label = gb_keep(&gathered->study->memory, gb_device_label(result)),
    };
    read_time(result, &entry);
    gb_list_add(&gathered->entries, &entry);
    return GB_OK;
}

/* "latest" would soon mean another run, and a bare number says little in a legend. */
static void name_run(const char *typed, gb_study_run *run, gb_list *memory) {
    const char *file = gb_keep_text(memory, "%s:", gb_store_path(run->selection.store));
    if (strncmp(typed, file, strlen(file)) != 0)
        file = "";
    const char *rest = typed + strlen(file);
    bool by_number = strcmp(rest, "latest") == 0 || !rest[strspn(rest, "0123456789")];
    run->typed = gb_keep_text(memory, "%s%" PRId64, file, run->selection.run_id);
    run->name = !by_number ? gb_keep_text(memory, "%s", typed)
                : *file    ? run->typed
                           : gb_keep_text(memory, "run %s", run->typed);
}

/* A filter may leave nothing of some runs, but not of all. */
static gb_status check_filters(const gb_study *study) {
    gb_stored_run *runs = gb_new(study->run_count, sizeof *runs);
    for (size_t i = 0; i < study->run_count; i++)
        runs[i] = (gb_stored_run){study->runs[i].selection.store, study->runs[i].selection.run_id};
    gb_filters filters = gb_filters_of(&study->runs->selection);
    gb_status status = gb_check_filters_on_runs(&filters, runs, study->run_count);
    free(runs);
    return status;
}

gb_status gb_study_open(const char *database, const char *const *names, size_t count,
                        const gb_selection *filters, gb_study *study) {
    *study =
        (gb_study){.database = database, .run_count = count ? count : 1, .memory = gb_new_memory()};
    study->runs = gb_keep(&study->memory, gb_new(study->run_count, sizeof *study->runs));
    gathering gathered = {.study = study, .entries = {.item_size = sizeof(gb_entry)}};
    gb_status status = GB_OK;
    for (size_t i = 0; i < study->run_count && !status; i++) {
        gb_study_run *run = &study->runs[i];
        const char *typed = count ? names[i] : "latest";
        gathered.run = run;
        run->selection = *filters;
        status = gb_store_open_run(database, typed, &run->selection.store, &run->selection.run_id);
        if (status)
            break;
        name_run(typed, run, &study->memory);
        status = gb_visit_results(&run->selection, add_entry, &gathered);
    }
    study->entries = gb_keep(&study->memory, gathered.entries.items);
    study->entry_count = gathered.entries.count;
    if (status || check_filters(study))
        return gb_failure();
    gb_order_study(study);
    return GB_OK;
}

gb_status gb_study_widen(const gb_study *study, gb_study *wider) {
    const char **names = gb_new(study->run_count, sizeof(char *));
    for (size_t i = 0; i < study->run_count; i++)
        names[i] = study->runs[i].typed;
    const gb_selection filters = {.case_glob = study->runs->selection.case_glob};
    gb_status status = gb_study_open(study->database, names, study->run_count, &filters, wider);
    free(names);
    return status;
}

void gb_study_close(gb_study *study) {
    for (size_t i = 0; i < study->run_count; i++)
        gb_store_close(study->runs[i].selection.store);
    gb_free_texts(&study->memory);
    *study = (gb_study){0};
}

size_t gb_variant_end(const gb_study_case *problem, size_t first) {
    size_t end = first + 1;
    while (end < problem->count &&
           problem->entries[end].variant_index == problem->entries[first].variant_index)
        end++;
    return end;
}

const gb_entry *gb_entry_on(const gb_study_case *problem, size_t first, size_t end,
                            const char *device) {
    for (size_t i = first; i < end; i++)
        if (strcmp(problem->entries[i].device, device) == 0)
            return &problem->entries[i];
    return NULL;
}

const gb_entry *gb_fastest_entry(const gb_study_case *problem) {
    const gb_entry *fastest = NULL;
    for (const gb_entry *entry = problem->entries; entry < problem->entries + problem->count;
         entry++)
        if (!entry->remark && (!fastest || entry->time.median < fastest->time.median))
            fastest = entry;
    return fastest;
}
