/* Writes runs, measurements and tunings. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "results/details.h"
#include "results/sql.h"

const char *gb_result_name(gb_result result) {
    static const char *const names[] = {
        [GB_RESULT_OK] = "ok",
        [GB_RESULT_WRONG] = "wrong",
        [GB_RESULT_BUILD_FAILED] = "build_failed",
        [GB_RESULT_CRASHED] = "crashed",
        [GB_RESULT_TIMEOUT] = "timeout",
        [GB_RESULT_UNSUPPORTED] = "unsupported",
    };
    return names[result];
}

static void make_uuid(char *text, size_t size) {
    unsigned char bytes[16];
    sqlite3_randomness(sizeof bytes, bytes);
    bytes[6] = 0x40 | (bytes[6] & 0x0F); /* version 4, variant 1: random */
    bytes[8] = 0x80 | (bytes[8] & 0x3F);
    text[0] = '\0';
    for (size_t i = 0; i < sizeof bytes; i++)
        gb_append_text(text, size, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
}

static gb_field amount_field(const char *column, double amount) {
    return gb_real_field(column, amount > 0 ? amount : NAN);
}

static gb_status insert_kernel_files(gb_store *store, int64_t run_id, const gb_list *list) {
    const gb_kernel_file *files = list->items;
    gb_inserter inserter = {.store = store, .table = "kernel_files"};
    for (size_t i = 0; i < list->count; i++)
        gb_inserter_add(&inserter, (gb_field[]){gb_integer_field("run_id", run_id),
                                                gb_text_field("name", files[i].name),
                                                gb_text_field("source", files[i].source),
                                                {0}});
    return gb_inserter_finish(&inserter);
}

gb_status gb_store_begin_run(gb_store *store, const gb_run_record *run, int64_t *run_id) {
    char uuid[37];
    make_uuid(uuid, sizeof uuid);
    gb_store_claim_run(store, uuid);
    const gb_field row[] = {
        gb_text_field("uuid", uuid),
        gb_text_field("label", run->label),
        gb_text_field("command", run->command),
        gb_text_field("working_directory", run->working_directory),
        gb_text_field("working_commit", run->working_commit),
        gb_text_field("version", run->version),
        gb_text_field("build_commit", run->build_commit),
        gb_text_field("compiler", run->compiler),
        gb_text_field("compiler_flags", run->compiler_flags),
        gb_text_field("host", run->host),
        gb_text_field("system", run->system),
        gb_text_field("processor", run->processor),
        gb_text_field("affinity", run->affinity),
        gb_text_field("variables", run->environment),
        gb_text_field("size", run->size),
        gb_optional_field("threads", run->threads),
        gb_optional_field("processes", run->processes),
        gb_integer_field("flushes_cache", run->flushes_cache),
        gb_integer_field("check_only", run->check_only),
        gb_integer_field("recompiles", run->recompiles),
        gb_optional_field("repetitions", run->repetitions ? run->repetitions : GB_NONE),
        amount_field("measure_seconds", run->measure_seconds),
        gb_text_field("kernel_folder", run->kernel_folder),
        gb_optional_field("shard", run->shards ? run->shard : GB_NONE),
        gb_optional_field("shards", run->shards ? run->shards : GB_NONE),
        gb_text_field("selection", run->selection),
        gb_text_field("batch", run->batch),
        {0},
    };
    if (gb_sql_begin(store))
        return gb_failure();
    gb_status status = gb_sql_insert(store, "runs", row, run_id);
    return gb_sql_end(store,
                      status ? status : insert_kernel_files(store, *run_id, &run->kernel_files));
}

gb_status gb_store_end_run(gb_store *store, int64_t run_id, int exit_status) {
    static const char sql[] = "UPDATE runs SET ended = strftime('%Y-%m-%dT%H:%M:%fZ', 'now'),"
                              " exit_status = ? WHERE id = ?";
    const gb_field fields[] = {
        gb_integer_field("exit_status", exit_status), gb_integer_field("id", run_id), {0}};
    if (gb_sql_begin(store))
        return gb_failure();
    gb_status status = gb_sql_run(store, sql, fields, NULL);
    if (!status && sqlite3_changes(store->db) == 0)
        status = gb_fail(GB_FAILED, "run %" PRId64 " is no longer in %s", run_id, store->path);
    return gb_sql_end(store, status);
}

const char *gb_isa_name(gb_isa isa) {
    static const char *const names[] = {
        [GB_ISA_PLAIN] = "plain", [GB_ISA_AVX2] = "avx2", [GB_ISA_AVX512] = "avx512"};
    return names[isa];
}

static gb_status intern_device(gb_store *store, const gb_device_info *device, int64_t *id) {
    const gb_field row[] = {
        gb_text_field("backend", device->backend),
        gb_text_field("name", device->name),
        gb_text_field("vendor", device->vendor),
        gb_text_field("platform", device->platform),
        gb_text_field("driver", device->driver),
        gb_text_field("compiler", device->compiler),
        gb_text_field("uuid", device->uuid),
        gb_text_field("stack_digest", device->stack_digest),
        gb_integer_field("is_cpu", device->is_cpu),
        gb_text_field("isa", device->runs_c ? gb_isa_name(device->isa) : NULL),
        gb_integer_field("has_f64", device->has_f64),
        gb_integer_field("has_atomics64", device->has_atomics64),
        gb_integer_field("keeps_subnormals", device->keeps_subnormals),
        gb_optional_field("compute_units", device->compute_units),
        gb_optional_field("max_group_size", device->max_group_size),
        gb_optional_field("memory_bytes", (int64_t)device->memory_bytes),
        gb_optional_field("max_allocation_bytes", (int64_t)device->max_allocation_bytes),
        gb_optional_field("local_memory_bytes", (int64_t)device->local_memory_bytes),
        gb_optional_field("cache_bytes", (int64_t)device->cache_bytes),
        {0},
    };
    return gb_sql_intern(store, "devices", row, id);
}

static gb_status intern_case(gb_store *store, const gb_case_record *problem, int64_t *id) {
    const gb_field row[] = {
        gb_text_field("algorithm", problem->algorithm),
        gb_text_field("name", problem->name),
        gb_text_field("parameters", problem->parameters),
        gb_text_field("input_digest", problem->input_digest),
        {0},
    };
    return gb_sql_intern(store, "cases", row, id);
}

static gb_status insert_measurement(gb_store *store, int64_t run_id,
                                    const gb_measurement_record *record) {
    int64_t case_id = 0, device_id = 0, id = 0;
    if (intern_case(store, &record->problem, &case_id) ||
        intern_device(store, record->device, &device_id))
        return gb_failure();
    bool ok = record->result == GB_RESULT_OK;
    const gb_field row[] = {
        gb_integer_field("run_id", run_id),
        gb_integer_field("case_id", case_id),
        gb_integer_field("device_id", device_id),
        gb_text_field("device", record->device->id),
        gb_text_field("variant", record->variant),
        gb_text_field("settings", record->settings),
        gb_text_field("tuned_settings", record->tuned_settings),
        gb_text_field("launch_shape", record->launch_shape),
        gb_text_field("promise", record->promise),
        gb_text_field("status", gb_result_name(record->result)),
        gb_text_field("message", record->message),
        gb_text_field("digest", record->digest),
        gb_optional_field("seed", record->problem.seed),
        gb_text_field("input_path", record->input_path),
        gb_text_field("input_note", record->input_note),
        gb_text_field("kernel_digest", record->kernel_digest),
        gb_text_field("kernel_options", record->kernel_options),
        gb_text_field("dump", record->dump),
        gb_optional_field("iterations", ok || record->iterations ? record->iterations : GB_NONE),
        gb_time_field(record, "median_ns", record->median),
        gb_time_field(record, "median_low_ns", record->median_low),
        gb_time_field(record, "median_high_ns", record->median_high),
        amount_field("least_bytes", record->least_bytes),
        amount_field("operations", record->operations),
        gb_text_field("arithmetic", record->arithmetic),
        amount_field("transfer_bytes", record->transfer_bytes),
        gb_text_field("ceiling_of", record->ceiling_of),
        gb_text_field("objective", record->objective),
        gb_text_field("objective_key", record->objective_key),
        gb_text_field("gate_threshold", record->gate_threshold),
        gb_text_field("plugins", record->plugins),
        gb_text_field("command", record->command),
        gb_integer_field("disturbed", record->is_disturbed),
        {0},
    };
    if (gb_sql_insert(store, "measurements", row, &id) || gb_insert_details(store, id, record))
        return gb_failure();
    return gb_summarise_iterations(store, id);
}

gb_status gb_store_add_measurement(gb_store *store, int64_t run_id,
                                   const gb_measurement_record *measurement) {
    if (gb_sql_begin(store))
        return gb_failure();
    return gb_sql_end(store, insert_measurement(store, run_id, measurement));
}

gb_status gb_store_drop_note(gb_store *store, int64_t run_id, const gb_measurement_record *like,
                             const char *note) {
    static const char sql[] =
        "UPDATE measurements SET message = nullif(rtrim(replace(message, ?1, ''), '; '), '') "
        "WHERE run_id = ?2 AND variant = ?3 AND digest = ?4 AND instr(message, ?1) "
        "AND case_id IN (SELECT id FROM cases WHERE name = ?5)";
    const gb_field fields[] = {gb_text_field("note", note),
                               gb_integer_field("run_id", run_id),
                               gb_text_field("variant", like->variant),
                               gb_text_field("digest", like->digest),
                               gb_text_field("name", like->problem.name),
                               {0}};
    return gb_sql_begin(store) ? gb_failure()
                               : gb_sql_end(store, gb_sql_run(store, sql, fields, NULL));
}

static gb_status insert_tuning(gb_store *store, const gb_tuning_record *tuning) {
    const gb_measurement_record *winner = tuning->winner;
    int64_t case_id = 0, device_id = 0, id = 0;
    if (intern_case(store, &winner->problem, &case_id) ||
        intern_device(store, winner->device, &device_id))
        return gb_failure();
    const gb_field row[] = {
        gb_integer_field("case_id", case_id),
        gb_integer_field("device_id", device_id),
        gb_text_field("device", winner->device->id),
        gb_text_field("variant", winner->variant),
        gb_text_field("settings", winner->settings),
        gb_text_field("tuned_settings", winner->tuned_settings),
        gb_text_field("launch_shape", winner->launch_shape),
        gb_text_field("kernel_digest", winner->kernel_digest),
        gb_text_field("program_digest", tuning->program_digest),
        gb_integer_field("default_ns", tuning->default_time),
        gb_optional_field("tuned_ns", tuning->tuned_time),
        {0},
    };
    return gb_sql_insert(store, "tunings", row, &id);
}

gb_status gb_store_add_tuning(gb_store *store, const gb_tuning_record *tuning) {
    return gb_sql_begin(store) ? gb_failure() : gb_sql_end(store, insert_tuning(store, tuning));
}
