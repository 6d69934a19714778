/* For each run, a paragraph that says only what the database records, and the commands that repeat
 * it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/shell.h"
#include "report/html/sections.h"

typedef struct {
    size_t timed, exact, reproducible, tolerance, unchecked, scripted, throttled, unbelieved;
    int64_t least_repetitions, most_repetitions, least_processes, most_processes;
} facts;

static void widen(int64_t *least, int64_t *most, int64_t value) {
    *least = *most && *least < value ? *least : value;
    *most = *most > value ? *most : value;
}

static gb_status add_facts(gb_store *store, gb_rows *result, void *context) {
    (void)store;
    facts *known = context;
    /* The import of a peer's result starts its message so. */
    const char *message = gb_row_text(result, "message");
    if (message && strncmp(message, "imported from ", strlen("imported from ")) == 0) {
        known->scripted++;
        return GB_OK;
    }
    const char *promise = gb_row_is_null(result, "promise") ? "" : gb_row_text(result, "promise");
    known->exact += strcmp(promise, "exact") == 0;
    known->reproducible += strcmp(promise, "reproducible") == 0;
    known->tolerance += strcmp(promise, "tolerance") == 0;
    known->unchecked += strcmp(promise, GB_UNCHECKED) == 0;
    if (gb_row_is_null(result, "median_ns"))
        return GB_OK;
    known->timed++;
    known->throttled += gb_row_integer(result, "throttled");
    known->unbelieved += gb_row_integer(result, "unbelieved");
    widen(&known->least_repetitions, &known->most_repetitions,
          gb_row_integer(result, "repetitions"));
    widen(&known->least_processes, &known->most_processes, gb_row_integer(result, "processes"));
    return GB_OK;
}

static void write_range(int64_t least, int64_t most, FILE *out) {
    if (least < most)
        gb_markup(out, "%zu to ", (size_t)least);
    gb_markup(out, "%zu", (size_t)most);
}

static gb_status write_devices(const gb_report *report, const gb_study_run *run) {
    const gb_study *study = report->study;
    const char *separator = " The devices were ";
    gb_rows *rows = gb_store_query(run->selection.store, GB_QUERY_DEVICES, run->selection.run_id);
    while (gb_rows_next(rows)) {
        const char *device = gb_row_text(rows, "device"), *driver = gb_row_text(rows, "driver");
        bool is_selected = false;
        for (size_t i = 0; i < study->device_count; i++)
            is_selected |= strcmp(study->devices[i]->device, device) == 0;
        if (!is_selected || gb_row_is_null(rows, "name"))
            continue;
        gb_markup(report->out, "%s%s as <i>%s</i>", separator, gb_row_text(rows, "name"), device);
        if (driver)
            gb_markup(report->out, " (%s)", driver);
        separator = "; ";
    }
    fputs(*separator == ';' ? "." : "", report->out);
    return gb_rows_close(rows);
}

static void write_checks(const facts *known, FILE *out) {
    fputs(" Every iteration of each result was checked against a plain C reference", out);
    const struct {
        size_t count;
        const char *text;
    } promises[] = {
        {known->exact, "exact variants had to match it bit for bit"},
        {known->reproducible, "reproducible variants had to lie within a stated bound of it and "
                              "give the same bits on every device"},
        {known->tolerance, "tolerance variants had to lie within a stated bound of it"},
    };
    const char *separator = ": ";
    for (size_t i = 0; i < sizeof promises / sizeof *promises; i++) {
        if (promises[i].count) {
            gb_markup(out, "%s%s", separator, promises[i].text);
            separator = "; ";
        }
    }
    fputs(known->timed ? ". The outputs of every timed repetition were checked too, and no time is "
                         "reported for a result that failed."
                       : ". Nothing was timed.",
          out);
}

static void write_timing(const facts *known, bool flushes_cache, FILE *out) {
    fputs(
        " A time is the span from a repetition's first device event to its last, after a warm-up, "
        "without compilation or the upload of a resident input.",
        out);
    fputs(flushes_cache ? " The last-level cache was flushed before each repetition."
                        : " Caches were left warm between repetitions.",
          out);
    fputs(" Each result has ", out);
    write_range(known->least_repetitions, known->most_repetitions, out);
    fputs(known->most_repetitions > 1 ? " repetitions in " : " repetition in ", out);
    write_range(known->least_processes, known->most_processes, out);
    fputs(known->most_processes > 1 ? " processes. We report the median of the processes' medians"
                                    : " process. We report their median",
          out);
    fputs(known->most_repetitions == 1 ? "."
                                       : ", with a 95% confidence interval from order statistics "
                                         "(the range, for fewer than six "
                                         "values).",
          out);
    if (known->most_processes == 1 && known->most_repetitions > 1)
        fputs(" That interval does not include the spread between processes.", out);
    if (known->throttled)
        gb_markup(out, " Throttled repetitions (%zu) were kept.", known->throttled);
    if (known->unbelieved)
        gb_markup(out, " Repetitions with implausible device events (%zu) were left out.",
                  known->unbelieved);
}

static gb_status write_paragraph(const gb_report *report, const gb_study_run *run, gb_rows *row,
                                 const facts *known) {
    FILE *out = report->out;
    if (known->unchecked) {
        fputs("These times were imported from another tool's output. gpubench neither measured "
              "them nor checked the results.",
              out);
        return GB_OK;
    }
    char date[sizeof "2000-01-01"];
    gb_copy_text(date, sizeof date, gb_row_text(row, "started"));
    gb_markup(out, "We measured with gpubench %s on %s", gb_row_text(row, "version"), date);
    if (!gb_row_is_null(row, "system"))
        gb_markup(out, ", under %s", gb_row_text(row, "system"));
    if (gb_row_integer(row, "threads") > 0)
        gb_markup(out, ", with %zu CPU thread%s", (size_t)gb_row_integer(row, "threads"),
                  gb_plural((size_t)gb_row_integer(row, "threads")));
    fputc('.', out);
    if (write_devices(report, run))
        return gb_failure();
    if (known->exact + known->reproducible + known->tolerance || !known->scripted)
        write_checks(known, out);
    if (known->timed)
        write_timing(known, gb_row_integer(row, "flushes_cache"), out);
    if (known->scripted)
        gb_markup(out,
                  " Results imported from peers (%zu) are an exception: their own scripts timed "
                  "them, and only their final outputs were checked.",
                  known->scripted);
    return GB_OK;
}

static gb_status write_commands(const gb_report *report, const gb_study_run *run, gb_rows *row,
                                const facts *known) {
    char *id = gb_format("%" PRId64, run->selection.run_id);
    char *replay =
        GB_SHELL_WORDS("gpubench", "replay", id, "--db", gb_store_path(run->selection.store));
    if (known->unchecked)
        fputs("Imported results cannot be replayed.", report->out);
    else
        gb_markup(report->out,
                  "This runs it again from the database, holds each variant to its promise, and "
                  "lists what differs in the environment:<code class=\"block\">%s</code>",
                  replay);
    if (!gb_row_is_null(row, "command"))
        gb_markup(report->out, " It was made by:<code class=\"block\">%s</code>",
                  gb_row_text(row, "command"));
    free(replay);
    free(id);
    return GB_OK;
}

typedef gb_status run_writer(const gb_report *report, const gb_study_run *run, gb_rows *row,
                             const facts *known);

static gb_status write_each_run(const gb_report *report, run_writer *write) {
    const gb_study *study = report->study;
    for (const gb_study_run *run = study->runs; run < study->runs + study->run_count; run++) {
        facts known = {0};
        if (gb_visit_results(&run->selection, add_facts, &known))
            return gb_failure();
        if (study->run_count > 1)
            gb_markup(report->out, "<h3>%s</h3>\n", run->name);
        gb_rows *row = gb_store_query(run->selection.store, GB_QUERY_RUN, run->selection.run_id);
        fputs("<p>", report->out);
        gb_status status = gb_rows_next(row) ? write(report, run, row, &known) : GB_OK;
        fputs("</p>\n", report->out);
        if (gb_rows_close(row) || status)
            return gb_failure();
    }
    return GB_OK;
}

gb_status gb_html_method(const gb_report *report) {
    return write_each_run(report, write_paragraph);
}

gb_status gb_html_replay(const gb_report *report) {
    return write_each_run(report, write_commands);
}
