#include <stdlib.h>
#include <string.h>

#include "algorithms/list.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/filters.h"
#include "report/export/export.h"
#include "run/artifact.h"

static gb_selector filters;
static const char *path, *input;
static int has_datapoints;

static const struct poptOption options[] = {
    {"out", 0, POPT_ARG_STRING, &path, 0, "the file to write (default: standard output)", "FILE"},
    {"datapoints", 0, POPT_ARG_NONE, &has_datapoints, 0,
     "every raw time: as the csv, or added to the json", NULL},
    {"input", 0, POPT_ARG_STRING, &input, 0, "for an artifact: a moved input file, or its folder",
     "FILE"},
    GB_FILTER_OPTIONS(&filters),
    POPT_TABLEEND,
};

typedef struct {
    const char *name;
    gb_exporter *write;
    bool takes_datapoints, needs_times;
} format;

static const format formats[] = {
    {.name = "json", .write = gb_export_json, .takes_datapoints = true},
    {.name = "csv", .write = gb_export_csv, .takes_datapoints = true},
    {.name = "markdown", .write = gb_export_markdown},
    {.name = "latex", .write = gb_export_latex},
    {.name = "junit", .write = gb_export_junit},
    {.name = "gbench", .write = gb_export_gbench, .needs_times = true},
    {.name = "github", .write = gb_export_github, .needs_times = true},
    {.name = "bencher", .write = gb_export_bencher, .needs_times = true},
    {.name = "artifact"},
};

enum { FORMAT_COUNT = sizeof formats / sizeof *formats };

static const format *find_format(const char *name) {
    const char *names[FORMAT_COUNT];
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (strcasecmp(name, formats[i].name) == 0)
            return &formats[i];
        names[i] = formats[i].name;
    }
    gb_fail_unknown("format", name, names, FORMAT_COUNT);
    return NULL;
}

/* A tracker would never miss a result that is left out, so the user is told. */
static gb_status check_times(const gb_study *study, const char *format_name) {
    size_t timed = 0;
    for (const gb_entry *entry = study->entries; entry < study->entries + study->entry_count;
         entry++) {
        timed += !entry->remark;
        if (gb_entry_has_failed(entry))
            fprintf(stderr, "gpubench: left out, %s: %s\n", gb_result_name(entry->record->result),
                    entry->full_name);
    }
    return timed ? GB_OK
                 : gb_fail(GB_BAD_INPUT, "%s holds only times, and no result has one", format_name);
}

/* All is read before any is written, so that a pager does not keep the database's writers waiting,
 * and a failure leaves no half of a file. */
static gb_status write_run(const gb_study *study, const format *chosen) {
    if (chosen->needs_times && check_times(study, chosen->name))
        return gb_failure();
    char *text = NULL;
    size_t size = 0;
    const gb_export job = {study, has_datapoints, open_memstream(&text, &size)};
    gb_status status = chosen->write(&job);
    if (fclose(job.out) && !status)
        status = gb_fail(GB_FAILED, "there is not enough memory for the export");
    if (!status && path)
        status = gb_write_file(path, text, size);
    else if (!status)
        fwrite(text, 1, size, stdout);
    free(text);
    return status;
}

/* It may be larger than memory, so it is written as it is packed. */
static gb_status export_artifact(const gb_invocation *invocation) {
    if (filters.case_glob || filters.variants || filters.devices)
        return gb_fail(GB_BAD_INPUT, "an artifact holds a whole run, and takes no filter");
    gb_store *store = NULL;
    int64_t run_id = 0;
    if (gb_store_open_run(invocation->database,
                          invocation->argument_count ? invocation->arguments[0] : "latest", &store,
                          &run_id))
        return gb_failure();
    gb_status status = gb_write_artifact(store, run_id, gb_algorithms, input, path);
    gb_store_close(store);
    return status;
}

static gb_status export_run(gb_invocation *invocation) {
    const format *chosen = find_format(invocation->format_name ? invocation->format_name : "json");
    if (!chosen)
        return gb_failure();
    if (has_datapoints && !chosen->takes_datapoints)
        return gb_fail(GB_BAD_INPUT, "--datapoints goes with csv or json, not %s", chosen->name);
    if (path && !*path)
        return gb_fail(GB_BAD_INPUT, "--out needs a file name");
    if (!chosen->write)
        return export_artifact(invocation);
    gb_study study;
    bool failed = gb_study_open(invocation->database, invocation->arguments,
                                invocation->argument_count, &filters, &study) ||
                  write_run(&study, chosen);
    gb_study_close(&study);
    return failed ? gb_failure() : GB_OK;
}

const gb_command gb_export_command = {
    .name = "export",
    .summary = "write a run (default: the latest) for a paper, a pull request or another tool",
    .arguments = "[RUN]",
    .most_arguments = 1,
    .options = options,
    .prints_results = true,
    .formats = "json (default), csv, markdown, latex, junit, gbench, github, bencher or artifact",
    .run = export_run,
};
