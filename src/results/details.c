#include "results/details.h"

gb_field gb_time_field(const gb_measurement_record *record, const char *column, int64_t time) {
    if (record->result != GB_RESULT_OK || time == GB_NONE)
        return gb_optional_field(column, GB_NONE);
    return record->counts_picoseconds ? gb_real_field(column, (double)time / 1000)
                                      : gb_integer_field(column, time);
}

static gb_status insert_processes(gb_store *store, gb_field owner,
                                  const gb_measurement_record *record) {
    const gb_list *list = &record->processes;
    gb_inserter inserter = {.store = store, .table = "processes"};
    const gb_process_record *process = list->items;
    for (size_t i = 0; i < list->count; i++, process++) {
        const gb_field row[] = {
            owner,
            gb_integer_field("process", process->process),
            gb_time_field(record, "median_ns", process->median),
            gb_text_field("stop_reason", process->stop_reason),
            gb_optional_field("compile_ns", process->compile),
            gb_optional_field("setup_ns", process->setup),
            gb_optional_field("upload_ns", process->upload),
            gb_optional_field("device_bytes", process->device_bytes),
            gb_optional_field("peak_resident_bytes", process->peak_resident_bytes),
            {0},
        };
        gb_inserter_add(&inserter, row);
    }
    return gb_inserter_finish(&inserter);
}

static gb_status insert_repetitions(gb_store *store, gb_field owner,
                                    const gb_measurement_record *record) {
    const gb_list *list = &record->repetitions;
    gb_inserter inserter = {.store = store, .table = "repetitions"};
    const gb_repetition_record *repetition = list->items;
    for (size_t i = 0; i < list->count; i++, repetition++) {
        const gb_field row[] = {
            owner,
            gb_integer_field("process", repetition->process),
            gb_integer_field("repetition", repetition->repetition),
            record->counts_picoseconds ? gb_time_field(record, "span_ns", repetition->span)
                                       : gb_integer_field("span_ns", repetition->span),
            gb_optional_field("host_span_ns", repetition->host_span),
            gb_integer_field("believed", repetition->believed),
            gb_integer_field("throttled", repetition->throttled),
            gb_optional_field("clock_mhz", repetition->clock_mhz),
            gb_optional_field("memory_clock_mhz", repetition->memory_clock_mhz),
            gb_optional_field("celsius", repetition->celsius),
            {0},
        };
        gb_inserter_add(&inserter, row);
    }
    return gb_inserter_finish(&inserter);
}

static gb_status insert_datapoints(gb_store *store, gb_field owner, const gb_list *list) {
    gb_inserter inserter = {.store = store, .table = "datapoints"};
    const gb_datapoint_record *point = list->items;
    for (size_t i = 0; i < list->count; i++, point++) {
        const gb_field row[] = {
            owner,
            gb_integer_field("sequence", (int64_t)i),
            gb_integer_field("process", point->process),
            gb_integer_field("repetition", point->repetition),
            gb_optional_field("iteration", point->iteration),
            gb_text_field("stage", point->stage),
            gb_optional_field("queue", point->queue),
            gb_optional_field("chunk", point->chunk),
            gb_integer_field("start_ns", point->start),
            gb_integer_field("duration_ns", point->duration),
            {0},
        };
        gb_inserter_add(&inserter, row);
    }
    return gb_inserter_finish(&inserter);
}

static gb_status insert_diffs(gb_store *store, gb_field owner, const gb_list *list) {
    gb_inserter inserter = {.store = store, .table = "diffs"};
    const gb_diff_record *diff = list->items;
    for (size_t i = 0; i < list->count; i++, diff++) {
        const gb_field row[] = {
            owner,
            gb_integer_field("sequence", (int64_t)i),
            gb_optional_field("process", diff->process),
            gb_optional_field("repetition", diff->repetition),
            gb_optional_field("iteration", diff->iteration),
            gb_text_field("output", diff->output),
            gb_real_field("max_absolute", diff->max_absolute),
            gb_real_field("max_relative", diff->max_relative),
            gb_real_field("max_ulps", diff->max_ulps),
            gb_real_field("bound_share", diff->bound_share),
            gb_optional_field("mismatches", diff->mismatches),
            gb_optional_field("first_mismatch", diff->first_mismatch),
            {0},
        };
        gb_inserter_add(&inserter, row);
    }
    return gb_inserter_finish(&inserter);
}

static gb_status insert_metrics(gb_store *store, gb_field owner, const gb_list *list) {
    gb_inserter inserter = {.store = store, .table = "metrics"};
    const gb_metric_record *metric = list->items;
    for (size_t i = 0; i < list->count; i++, metric++) {
        const gb_field row[] = {
            owner,
            gb_integer_field("sequence", (int64_t)i),
            gb_text_field("name", metric->name),
            gb_optional_field("iteration", metric->iteration),
            gb_real_field("value", metric->value),
            {0},
        };
        gb_inserter_add(&inserter, row);
    }
    return gb_inserter_finish(&inserter);
}

gb_status gb_insert_details(gb_store *store, int64_t measurement_id,
                            const gb_measurement_record *record) {
    gb_field owner = gb_integer_field("measurement_id", measurement_id);
    if (insert_processes(store, owner, record) || insert_repetitions(store, owner, record) ||
        insert_datapoints(store, owner, &record->datapoints) ||
        insert_diffs(store, owner, &record->diffs))
        return gb_failure();
    return insert_metrics(store, owner, &record->metrics);
}

/* The median is the middle span, or the mean of the middle two. */
gb_status gb_summarise_iterations(gb_store *store, int64_t measurement_id) {
    static const char sql[] =
        "WITH spans AS (SELECT span_ns FROM iteration_spans WHERE measurement_id = ?1),"
        "  middle AS (SELECT span_ns FROM spans ORDER BY span_ns"
        "    LIMIT 2 - (SELECT count(*) FROM spans) % 2"
        "    OFFSET ((SELECT count(*) FROM spans) - 1) / 2) "
        "UPDATE measurements SET iteration_ns = (SELECT round(avg(span_ns)) FROM middle) "
        "WHERE id = ?1 AND median_ns IS NOT NULL";
    const gb_field fields[] = {gb_integer_field("id", measurement_id), {0}};
    return gb_sql_run(store, sql, fields, NULL);
}
