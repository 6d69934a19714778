/* For each run, a paragraph that says only what the database records, and the commands that repeat
 * it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "report/report.h"
#include "results/load.h"

typedef struct {
    size_t timed, exact, reproducible, tolerance, unchecked, scripted, throttled, unbelieved;
    int64_t least_repetitions, most_repetitions, least_processes, most_processes;
} facts;

static void widen(int64_t *least, int64_t *most, int64_t value) {
    *least = *most && *least < value ? *least : value;
    *most = *most > value ? *most : value;
}

static void add_facts(const gb_measurement_record *record, facts *known) {
    if (record->origin == GB_ORIGIN_PEER) {
        known->scripted++;
        return;
    }
    known->exact += strcmp(record->promise, "exact") == 0;
    known->reproducible += strcmp(record->promise, "reproducible") == 0;
    known->tolerance += strcmp(record->promise, "tolerance") == 0;
    known->unchecked += record->origin == GB_ORIGIN_TOOL;
    if (isnan(record->median))
        return;
    known->timed++;
    known->throttled += record->figures.throttled;
    known->unbelieved += record->figures.unbelieved;
    widen(&known->least_repetitions, &known->most_repetitions, record->figures.believed);
    widen(&known->least_processes, &known->most_processes, record->process_count);
}

static facts facts_of(const gb_study *study, const gb_study_run *run) {
    facts known = {0};
    for (size_t i = 0; i < study->entry_count; i++)
        if (study->entries[i].run == run)
            add_facts(study->entries[i].record, &known);
    return known;
}

static void write_range(int64_t least, int64_t most, FILE *out) {
    if (least < most)
        gb_markup(out, "%zu to ", (size_t)least);
    gb_markup(out, "%zu", (size_t)most);
}

static gb_status write_devices(const gb_study *study, const gb_study_run *run, FILE *out) {
    const char *separator = " The devices were ";
    g_autoptr(GArray) devices = NULL;
    gb_status status = gb_load_devices(run->stored, &devices);
    const gb_device_info *device = (const gb_device_info *)devices->data;
    for (size_t i = 0; i < devices->len; i++, device++) {
        bool is_selected = false;
        for (size_t j = 0; j < study->device_count; j++)
            is_selected |= strcmp(study->devices[j]->record->device->id, device->id) == 0;
        if (!is_selected || !*device->name)
            continue;
        gb_markup(out, "%s%s as <i>%s</i>", separator, device->name, device->id);
        if (*device->driver)
            gb_markup(out, " (%s)", device->driver);
        separator = "; ";
    }
    fputs(*separator == ';' ? "." : "", out);
    return status;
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
    fputs(" A time is the span from a repetition's first command to the end of its last, after a "
          "warm-up, "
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

static void write_clock(const char *device, gb_clock clock, FILE *out) {
    static const char *const sources[] = {
        [GB_TIMER_RAW] =
            "device events, whose cost they include, as they do that of writing back the flush",
        [GB_TIMER_HOST] = "the host's clock",
        [GB_TIMER_OPENCL] = "the driver's records (OpenCL's profiling)",
        [GB_TIMER_CUPTI] = "the driver's records (CUPTI)",
        [GB_TIMER_EVENTS] = "device events",
        [GB_TIMER_MIXED] = "several timers"};
    gb_markup(out, " On <i>%s</i>, times come from %s", device, sources[clock.timer]);
    if (clock.timer == GB_TIMER_EVENTS)
        gb_markup(out, ", less their measured cost of %s",
                  gb_duration_text((double)clock.overhead).text);
    if (clock.tick)
        gb_markup(
            out, "; that clock ticks every %s, and its floor, the time of an empty command, is %s",
            gb_duration_text((double)clock.tick).text, gb_duration_text((double)clock.floor).text);
    fputc('.', out);
}

/* Of the first result for each device and timer. */
static void write_clocks(const gb_study *study, const gb_study_run *run, FILE *out) {
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GB_EACH (entry, study->entries, study->entry_count) {
        const gb_measurement_record *record = entry->record;
        if (entry->run == run && record->clock.timer &&
            g_hash_table_add(written,
                             g_strdup_printf("%s %d", record->device->id, record->clock.timer)))
            write_clock(record->device->id, record->clock, out);
    }
}

gb_status gb_html_method(const gb_study *study, const gb_study_run *run, FILE *out) {
    const gb_run_record *record = &run->record;
    const facts known = facts_of(study, run);
    if (known.unchecked) {
        fputs("These times were imported from another tool's output. gpubench neither measured "
              "them nor checked the results.",
              out);
        return GB_OK;
    }
    gb_markup(out, "We measured with gpubench %s on %s", record->version,
              gb_format_short("%.10s", record->started).text);
    if (*record->system)
        gb_markup(out, ", under %s", record->system);
    if (record->threads > 0)
        gb_markup(out, ", with %zu CPU thread%s", (size_t)record->threads,
                  gb_plural(record->threads));
    fputc('.', out);
    if (write_devices(study, run, out))
        return gb_failure();
    if (known.exact + known.reproducible + known.tolerance || !known.scripted)
        write_checks(&known, out);
    if (known.timed)
        write_timing(&known, record->flushes_cache, out);
    write_clocks(study, run, out);
    if (known.scripted)
        gb_markup(out,
                  " Results imported from peers (%zu) are an exception: their own scripts timed "
                  "them, and only their final outputs were checked.",
                  known.scripted);
    return GB_OK;
}

gb_status gb_html_replay(const gb_study *study, const gb_study_run *run, FILE *out) {
    gb_short_text id = gb_format_short("%" PRId64, run->stored.id);
    g_autofree char *replay =
        GB_SHELL_WORDS("gpubench", "replay", id.text, "--db", gb_store_path(run->stored.store));
    if (facts_of(study, run).unchecked)
        fputs("Imported results cannot be replayed.", out);
    else
        gb_markup(out,
                  "This runs it again from the database, holds each variant to its promise, and "
                  "lists what differs in the environment:<code class=\"block\">%s</code>",
                  replay);
    if (*run->record.command)
        gb_markup(out, " It was made by:<code class=\"block\">%s</code>", run->record.command);
    return GB_OK;
}
