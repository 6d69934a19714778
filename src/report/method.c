/* For each run, a paragraph that says only what the database records, and the commands that repeat
 * it. */
#include <inttypes.h>
#include <math.h>

#include "report/report.h"

static const struct {
    const char *name, *check;
} promises[] = {
    {"exact", "had to match it bit for bit"},
    {"reproducible",
     "had to lie within a stated bound of it and give the same bits on every device"},
    {"tolerance", "had to lie within a stated bound of it"},
};

typedef struct {
    size_t promised[G_N_ELEMENTS(promises)], unchecked, scripted, throttled, unbelieved;
    gb_axis repetitions, processes; /* their ranges, among the timed */
} facts;

static facts facts_of(const gb_report *report) {
    facts known = {0};
    GB_EACH_ENTRY (entry, report->study) {
        const gb_measurement_record *record = entry->record;
        known.scripted += entry->run == report->run && record->origin == GB_ORIGIN_PEER;
        if (entry->run != report->run || record->origin == GB_ORIGIN_PEER)
            continue;
        for (size_t i = 0; i < G_N_ELEMENTS(promises); i++)
            known.promised[i] += g_str_equal(record->promise, promises[i].name);
        known.unchecked += gb_entry_is_unchecked(entry);
        if (isnan(record->median))
            continue;
        known.throttled += record->figures.throttled;
        known.unbelieved += record->figures.unbelieved;
        gb_axis_include(&known.repetitions, record->figures.believed, NAN);
        gb_axis_include(&known.processes, record->process_count, NAN);
    }
    return known;
}

static const char *range_text(gb_axis range) {
    return gb_join(range.least < range.most ? gb_intern("%.0f", range.least) : "", " to ",
                   gb_intern("%.0f", range.most));
}

static void write_checks(gb_report *report, const facts *known) {
    const char *checks = "";
    for (size_t i = 0; i < G_N_ELEMENTS(promises); i++)
        if (known->promised[i])
            checks =
                gb_join(checks, "; ", gb_join(promises[i].name, " variants ", promises[i].check));
    if (*checks || !known->scripted)
        HTML(" %s. %s",
             gb_join("Every iteration of each result was checked against a plain C reference", ": ",
                     checks),
             known->processes.has_values ? "The outputs of every timed repetition were checked "
                                           "too, and no time is reported for a result that failed."
                                         : "Nothing was timed.");
}

static void write_timing(gb_report *report, const facts *known) {
    bool has_repetitions = known->repetitions.most > 1, has_processes = known->processes.most > 1;
    HTML(" A time is the span from a repetition's first command to the end of its last, after a "
         "warm-up, without compilation or the upload of a resident input. %s between repetitions.",
         report->run->record.flushes_cache ? "The last-level cache was flushed"
                                           : "Caches were left warm");
    HTML(" Each result has %s repetition%s in %s ", range_text(known->repetitions),
         has_repetitions ? "s" : "", range_text(known->processes));
    HTML(has_processes ? "processes. We report the median of the processes' medians"
                       : "process. We report their median");
    HTML(has_repetitions ? ", with a 95%% confidence interval from order statistics (the range, "
                           "for fewer than six values)."
                         : ".");
    if (has_repetitions && !has_processes)
        HTML(" That interval does not include the spread between processes.");
    if (known->throttled)
        HTML(" Throttled repetitions (%zu) were kept.", known->throttled);
    if (known->unbelieved)
        HTML(" Repetitions with implausible device events (%zu) were left out.", known->unbelieved);
}

static void write_clock(gb_report *report, const char *device, gb_clock clock) {
    static const char *const sources[] = {
        [GB_TIMER_RAW] =
            "device events, whose cost they include, as they do that of writing back the flush",
        [GB_TIMER_HOST] = "the host's clock",
        [GB_TIMER_OPENCL] = "the driver's records (OpenCL's profiling)",
        [GB_TIMER_CUPTI] = "the driver's records (CUPTI)",
        [GB_TIMER_EVENTS] = "device events",
        [GB_TIMER_MIXED] = "several timers"};
    HTML(" On <i>%s</i>, times come from %s", device, sources[clock.timer]);
    if (clock.timer == GB_TIMER_EVENTS)
        HTML(", less their measured cost of %s", gb_duration_text((double)clock.overhead).text);
    if (clock.tick)
        HTML("; that clock ticks every %s, and its floor, the time of an empty command, is %s",
             gb_duration_text((double)clock.tick).text, gb_duration_text((double)clock.floor).text);
    HTML(".");
}

static void write_devices(gb_report *report) {
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    GB_EACH_ENTRY (entry, report->study) {
        const gb_device_info *device = entry->record->device;
        if (entry->run != report->run || !*device->name ||
            !g_hash_table_add(written, (void *)device))
            continue;
        HTML("%s%s as <i>%s</i>", g_hash_table_size(written) == 1 ? " The devices were " : "; ",
             device->name, device->id);
        if (*device->driver)
            HTML(" (%s)", device->driver);
    }
    HTML("%s", g_hash_table_size(written) ? "." : "");
}

/* Of the first result for each device and timer. */
static void write_clocks(gb_report *report) {
    g_autoptr(GHashTable) written = g_hash_table_new(NULL, NULL);
    GB_EACH_ENTRY (entry, report->study) {
        const gb_measurement_record *record = entry->record;
        if (entry->run == report->run && record->clock.timer &&
            g_hash_table_add(written,
                             (char *)gb_intern("%s %d", record->device->id, record->clock.timer)))
            write_clock(report, record->device->id, record->clock);
    }
}

gb_status gb_html_method(gb_report *report) {
    const gb_run_record *run = &report->run->record;
    const facts known = facts_of(report);
    if (known.unchecked) {
        HTML("<p>These times were imported from another tool's output. gpubench neither measured "
             "them nor checked the results.</p>\n");
        return GB_OK;
    }
    HTML("<p>We measured with gpubench %s on %s", run->version,
         gb_join(gb_intern("%.10s", run->started), ", under ", run->system));
    HTML(run->threads > 0 ? ", with %s." : ".", gb_counted(run->threads, "CPU thread").text);
    write_devices(report);
    write_checks(report, &known);
    if (known.processes.has_values)
        write_timing(report, &known);
    write_clocks(report);
    if (known.scripted)
        HTML(" Results imported from peers (%zu) are an exception: their own scripts timed "
             "them, and only their final outputs were checked.",
             known.scripted);
    HTML("</p>\n");
    return GB_OK;
}

gb_status gb_html_replay(gb_report *report) {
    gb_stored_run run = report->run->stored;
    g_autofree char *replay = GB_SHELL_WORDS("gpubench", "replay", gb_intern("%" PRId64, run.id),
                                             "--db", gb_store_path(run.store));
    HTML(facts_of(report).unchecked
             ? "<p>Imported results cannot be replayed."
             : "<p>This runs it again from the database, holds each variant to its promise, and "
               "lists what differs in the environment:<code class=\"block\">%s</code>",
         replay);
    HTML(*report->run->record.command ? " It was made by:<code class=\"block\">%s</code></p>\n"
                                      : "</p>\n",
         report->run->record.command);
    return GB_OK;
}
