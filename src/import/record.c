#include "import/record.h"

#include <stdlib.h>

#include "stats/median.h"

gb_measurement_record gb_new_imported(void) {
    return (gb_measurement_record){.processes = {.item_size = sizeof(gb_process_record)},
                                   .repetitions = {.item_size = sizeof(gb_repetition_record)},
                                   .datapoints = {.item_size = sizeof(gb_datapoint_record)},
                                   .diffs = {.item_size = sizeof(gb_diff_record)},
                                   .metrics = {.item_size = sizeof(gb_metric_record)}};
}

void gb_free_imported(gb_measurement_record *record) {
    gb_list *lists[] = {&record->processes, &record->repetitions, &record->datapoints,
                        &record->diffs, &record->metrics};
    for (size_t i = 0; i < sizeof lists / sizeof(gb_list *); i++)
        gb_list_free(lists[i]);
}

void gb_add_imported_span(gb_measurement_record *record, int process, int64_t span) {
    const gb_repetition_record *all = record->repetitions.items;
    size_t count = record->repetitions.count;
    bool follows = count && all[count - 1].process == process;
    gb_list_add(&record->repetitions,
                &(gb_repetition_record){.process = process,
                                        .repetition = follows ? all[count - 1].repetition + 1 : 0,
                                        .span = span,
                                        .host_span = GB_NONE,
                                        .believed = true,
                                        .clock_mhz = GB_NONE,
                                        .memory_clock_mhz = GB_NONE,
                                        .celsius = GB_NONE});
}

void gb_summarise_imported(gb_measurement_record *record) {
    if (record->result != GB_RESULT_OK) {
        record->repetitions.count = record->datapoints.count = record->metrics.count = 0;
        return;
    }
    const gb_repetition_record *repetitions = record->repetitions.items;
    size_t count = record->repetitions.count;
    int64_t *spans = gb_new(count, sizeof *spans), *medians = gb_new(count, sizeof *medians);
    gb_median summary = {0};
    for (size_t i = 0; i < count; i++) {
        spans[repetitions[i].repetition] = repetitions[i].span;
        if (i + 1 < count && repetitions[i + 1].repetition > 0)
            continue;
        summary = gb_median_of(spans, repetitions[i].repetition + 1);
        medians[record->processes.count] = summary.median;
        gb_list_add(&record->processes,
                    &(gb_process_record){repetitions[i].process, summary.median, "", GB_NONE,
                                         GB_NONE, GB_NONE, GB_NONE, GB_NONE});
    }
    if (record->processes.count > 1)
        summary = gb_median_of(medians, record->processes.count);
    record->median = summary.median;
    record->median_low = summary.low;
    record->median_high = summary.high;
    free(medians);
    free(spans);
}
