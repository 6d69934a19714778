/* A test suite per algorithm, and a test per result. */
#include "format/markup.h"
#include "report/export/export.h"

typedef enum { PASSED, FAILURE, ERROR, SKIPPED, OUTCOMES } outcome;

/* An unchecked result has passed no test. */
static outcome outcome_of(const gb_entry *entry) {
    if (gb_entry_is_wrong(entry))
        return FAILURE;
    if (gb_entry_has_failed(entry))
        return ERROR;
    return gb_entry_is_ok(entry) && !gb_entry_is_unchecked(entry) ? PASSED : SKIPPED;
}

static void open_group(bool is_root, const char *name, const gb_entry *entries, size_t count,
                       FILE *out) {
    size_t counts[OUTCOMES] = {0};
    for (size_t i = 0; i < count; i++)
        counts[outcome_of(&entries[i])]++;
    gb_markup(out, "<%s name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"",
              is_root ? "testsuites" : "testsuite", name, count, counts[FAILURE], counts[ERROR]);
    /* Jenkins' schema has no such count for the root. */
    if (!is_root)
        fprintf(out, " skipped=\"%zu\"", counts[SKIPPED]);
    fputs(">\n", out);
}

static void write_test(const gb_entry *entry, FILE *out) {
    static const char *const elements[] = {
        [FAILURE] = "failure", [ERROR] = "error", [SKIPPED] = "skipped"};
    gb_markup(out, "    <testcase classname=\"%s\" name=\"%s\"", entry->record->problem.algorithm,
              entry->full_name);
    if (!entry->remark)
        fprintf(out, " time=\"%.12f\"", 1e-9 * entry->time.median);
    const char *element = elements[outcome_of(entry)];
    if (!element) {
        fputs("/>\n", out);
        return;
    }
    gb_markup(out, ">\n      <%s message=\"%s\">%s</%s>\n    </testcase>\n", element,
              gb_entry_is_ok(entry) ? entry->record->promise
                                    : gb_result_name(entry->record->result),
              entry->record->message, element);
}

gb_status gb_export_junit(const gb_export *job) {
    const gb_study *study = job->study;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n", job->out);
    open_group(true, study->runs->name, study->entries, study->entry_count, job->out);
    for (const gb_study_algorithm *algorithm = study->algorithms;
         algorithm < study->algorithms + study->algorithm_count; algorithm++) {
        fputs("  ", job->out);
        open_group(false, algorithm->name, algorithm->entries, algorithm->entry_count, job->out);
        for (size_t i = 0; i < algorithm->entry_count; i++)
            write_test(&algorithm->entries[i], job->out);
        fputs("  </testsuite>\n", job->out);
    }
    fputs("</testsuites>\n", job->out);
    return GB_OK;
}
