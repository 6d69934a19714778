/* For services that follow benchmarks from commit to commit. The unit is always the nanosecond,
 * since they compare bare numbers. */
#include <stdlib.h>

#include "base/text.h"
#include "format/escape.h"
#include "format/table.h"
#include "report/export/export.h"

gb_status gb_export_github(const gb_export *job) {
    json_t *benchmarks = json_array();
    for (const gb_entry *entry = job->study->entries;
         entry < job->study->entries + job->study->entry_count; entry++) {
        if (entry->remark)
            continue;
        gb_time time = entry->time;
        char *range = gb_format("-%.6g +%.6g", time.median - time.low, time.high - time.median);
        char *extra = gb_format("%s; %s", entry->record->promise, entry->record->device_label);
        char *valid = gb_valid_utf8(extra);
        json_array_append_new(benchmarks,
                              json_pack("{sssssfssss}", "name", entry->full_name, "unit", "ns",
                                        "value", time.median, "range", range, "extra", valid));
        free(valid);
        free(extra);
        free(range);
    }
    gb_print_json(benchmarks, job->out);
    return GB_OK;
}

gb_status gb_export_bencher(const gb_export *job) {
    json_t *benchmarks = json_object();
    for (const gb_entry *entry = job->study->entries;
         entry < job->study->entries + job->study->entry_count; entry++)
        if (!entry->remark)
            json_object_set_new(benchmarks, entry->full_name,
                                json_pack("{s{sfsfsf}}", "latency", "value", entry->time.median,
                                          "lower_value", entry->time.low, "upper_value",
                                          entry->time.high));
    gb_print_json(benchmarks, job->out);
    return GB_OK;
}
