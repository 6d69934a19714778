#include "report/sample_database.h"

#include "results/samples.h"
#include "support/shell.h"

int make_sample_database(void **state) {
    gb_store *store = open_scratch_store("results/gpubench.db");
    add_full_run(store, "full");
    add_awkward_run(store);
    gb_measurement_record record = sample_measurement("fused", &sample_devices[1], 2, 100);
    record.median = record.median_low = record.median_high = GB_NONE;
    for (size_t i = 0; i < record.processes->len; i++)
        g_array_index(record.processes, gb_process_record, i).median = GB_NONE;
    g_array_set_size(record.repetitions, 0);
    g_array_set_size(record.datapoints, 0);
    add_sample(store, begin_sample_run(store, NULL), &record);
    gb_store_close(store);
    return enter_scratch_folder(state);
}
