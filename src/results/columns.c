/* The order of a table's rows is the order of the keys in JSON and CSV, so new ones go last. */
#include "results/store.h"

enum { USUAL_DIGITS = 9 };

// clang-format off
#define TYPE_OF(member) _Generic(&(member), \
    bool *: GB_MEMBER_BOOL, \
    int *: GB_MEMBER_INT, unsigned *: GB_MEMBER_INT, \
    int64_t *: GB_MEMBER_INT64, uint64_t *: GB_MEMBER_INT64, \
    double *: GB_MEMBER_DOUBLE, \
    const char **: GB_MEMBER_POINTER, char **: GB_MEMBER_POINTER, \
    char (*)[sizeof(member)]: GB_MEMBER_CHARS)

/* The member of RECORD that holds a column, and the kind of its values. */
#define AT(name, cell) \
    .member = {offsetof(RECORD, name), sizeof(((RECORD *)0)->name), TYPE_OF(((RECORD *)0)->name)}, \
    .kind = GB_CELL_##cell

/* A column of the view `results`, or one that is worked out from it. */
#define FIGURE(expression) .sql = (expression), .is_figure = true

/* What version 1 said only in its texts. The program is the first word of the command. */
#define OLD_ORIGIN "CASE WHEN m.promise = 'unchecked' THEN 'tool' WHEN m.promise = 'tolerance'" \
    " AND m.message GLOB 'imported from *' THEN 'peer' ELSE 'measured' END"
#define OLD_TIMER "iif(" OLD_ORIGIN " = 'measured' AND m.median_ns IS NOT NULL, 'raw', NULL)"
#define OLD_EXECUTABLE "iif(m.command GLOB '''*', replace(substr(m.command, 2," \
    " instr(replace(m.command, '''\\''''', '....'), ''' ') - 2), '''\\''''', '''')," \
    " substr(m.command, 1, instr(m.command, ' ') - 1))"

#define CLOCK_FIELDS(heading, old_timer) \
    {"timer", AT(clock.timer, TEXT), heading, .names = gb_timer_names, .hides_if_empty = true, \
     .before = (old_timer)}, \
    {"tick_ns", AT(clock.tick, DURATION), .is_positive = true}, \
    {"floor_ns", AT(clock.floor, DURATION), .is_positive = true}, \
    {"overhead_ns", AT(clock.overhead, DURATION), .is_positive = true}

/* It is set after loading, by whoever wants it. */
#define LOADED_LATER .sql = "NULL"

/* In its SQL, m is the measurement, c its case, d its device, r its run and f its row of `results`. */
#define RECORD gb_measurement_record
static const gb_field measurement_fields[] = {
    {"algorithm", AT(problem.algorithm, TEXT), .sql = "c.algorithm"},
    {"case", AT(problem.name, TEXT), .sql = "c.name"},
    {"status", AT(result, TEXT), .names = gb_result_names},
    {"promise", AT(promise, TEXT)},
    {"median_ns", AT(median, DURATION)},
    {"iteration_ns", AT(iteration_time, DURATION)},
    {"device_bytes", AT(figures.device_bytes, BYTES), FIGURE("f.device_bytes")},
    {"gb_per_s", AT(figures.gb_per_s, REAL), FIGURE("f.gb_per_s")},
    {"gflop_per_s", AT(figures.gflop_per_s, REAL), FIGURE("f.gflop_per_s")},
    {"metrics", AT(convergence.metrics, JSON), LOADED_LATER},
    {"message", AT(message, TEXT)},
    {"above_ceiling", AT(figures.is_above_ceiling, BOOLEAN), FIGURE("f.ceiling_share > 1")},
    {"objective_ns", AT(convergence.time, DURATION), LOADED_LATER},
    {"objective_iteration", AT(convergence.iteration, INTEGER), LOADED_LATER},
    {"measurement_id", AT(id, INTEGER), .sql = "m.id"},
    {"objective", AT(objective, TEXT)},
    {"ceiling_share", AT(figures.ceiling_share, REAL), FIGURE("f.ceiling_share")},
    {"bound_by", AT(figures.bound_by, TEXT), FIGURE("f.bound_by")},
    {"variant", AT(variant, TEXT)},
    {"settings", AT(settings, JSON)},
    {"tuned_settings", AT(tuned_settings, JSON)},
    {"launch_shape", AT(launch_shape, JSON)},
    {"disturbed", AT(is_disturbed, INTEGER)},
    {"device", AT(device_option, TEXT)},
    {"device_name", AT(device_name, TEXT), .sql = "d.name"},
    {"digest", AT(digest, TEXT)},
    {"iterations", AT(iterations, INTEGER)},
    {"median_low_ns", AT(median_low, DURATION)},
    {"median_high_ns", AT(median_high, DURATION)},
    {"processes", AT(process_count, INTEGER),
     .sql = "(SELECT count(*) FROM processes WHERE measurement_id = m.id)"},
    {"repetitions", AT(figures.believed, INTEGER), FIGURE("f.repetitions")},
    {"unbelieved", AT(figures.unbelieved, INTEGER), FIGURE("f.unbelieved")},
    {"throttled", AT(figures.throttled, INTEGER), FIGURE("f.throttled")},
    {"stop_reason", AT(figures.stop_reasons, TEXT), FIGURE("f.stop_reason")},
    {"least_bytes", AT(least_bytes, REAL), .is_positive = true},
    {"operations", AT(operations, REAL), .is_positive = true},
    {"transfer_bytes", AT(transfer_bytes, REAL), .is_positive = true},
    {"peak_resident_bytes", AT(figures.peak_resident_bytes, BYTES), FIGURE("f.peak_resident_bytes")},
    {"parameters", AT(problem.parameters, JSON), .sql = "c.parameters"},
    {"seed", AT(problem.seed, INTEGER)},
    {"input_digest", AT(problem.input_digest, TEXT), .sql = "c.input_digest"},
    {"input_path", AT(input_path, TEXT)},
    {"input_note", AT(input_note, TEXT)},
    {"kernel_digest", AT(kernel_digest, TEXT)},
    {"kernel_options", AT(kernel_options, TEXT)},
    {"dump", AT(dump, TEXT)},
    CLOCK_FIELDS(NULL, OLD_TIMER),
    {"run_id", AT(run_id, INTEGER), .is_internal = true},
    {"case_id", AT(case_id, INTEGER), .is_internal = true},
    {"device_id", AT(device_id, INTEGER), .is_internal = true},
    {"arithmetic", AT(arithmetic, TEXT), .is_internal = true},
    {"ceiling_of", AT(ceiling_of, TEXT), .is_internal = true},
    {"shard", AT(shard, INTEGER), .is_positive = true, .is_internal = true},
    {"objective_key", AT(objective_key, TEXT), .is_internal = true},
    {"gate_threshold", AT(gate_threshold, REAL), .is_internal = true},
    {"plugins", AT(plugins, JSON), .is_internal = true},
    {"untimed", AT(is_untimed, INTEGER), .is_internal = true},
    {"uncompared", AT(is_uncompared, BOOLEAN)},
    {"libraries", AT(libraries, TEXT)},
    {"loaded", AT(loaded, TEXT), .is_internal = true},
    {"machine_code", AT(machine_code, JSON), .is_internal = true},
    {"command", AT(command, TEXT), .is_internal = true},
    {"executable", AT(executable, TEXT), .is_internal = true, .before = OLD_EXECUTABLE},
    {"origin", AT(origin, TEXT), .names = gb_origin_names, .is_internal = true, .before = OLD_ORIGIN},
    {"hardware", AT(hardware, TEXT), .sql = GB_HARDWARE_SQL, .is_internal = true},
    {"objective_best", AT(convergence.best, REAL), LOADED_LATER, .is_internal = true},
    {"is_unconverged", AT(is_unconverged, BOOLEAN), .is_internal = true,
     .sql = "(SELECT value = 0 FROM metrics WHERE measurement_id = m.id AND iteration IS NULL"
            " AND name = 'converged')"},
    {"runs_of_variant", AT(figures.runs_of_variant, INTEGER), .is_internal = true,
     FIGURE("(SELECT count(DISTINCT run_id) FROM measurements"
            " WHERE case_id = m.case_id AND variant = m.variant)")},
    {0},
};

static const gb_field case_fields[] = {
    {"algorithm", AT(problem.algorithm, TEXT)},
    {"name", AT(problem.name, TEXT)},
    {"parameters", AT(problem.parameters, JSON)},
    {"input_digest", AT(problem.input_digest, TEXT)},
    {0},
};

static const gb_field tuning_fields[] = {
    {"found", AT(tuning.found, TEXT)},
    {"case_id", AT(case_id, INTEGER)},
    {"device_id", AT(device_id, INTEGER)},
    {"device", AT(device_option, TEXT)},
    {"variant", AT(variant, TEXT)},
    {"settings", AT(settings, JSON)},
    {"tuned_settings", AT(tuned_settings, JSON)},
    {"launch_shape", AT(launch_shape, JSON)},
    {"kernel_digest", AT(kernel_digest, TEXT)},
    {"program_digest", AT(tuning.program_digest, TEXT)},
    {"default_ns", AT(tuning.default_time, DURATION)},
    {"tuned_ns", AT(tuning.tuned_time, DURATION)},
    {"algorithm", AT(problem.algorithm, TEXT), .sql = "c.algorithm"},
    {"case", AT(problem.name, TEXT), .sql = "c.name"},
    {"parameters", AT(problem.parameters, JSON), .sql = "c.parameters"},
    {"input_digest", AT(problem.input_digest, TEXT), .sql = "c.input_digest"},
    {0},
};
#undef RECORD

#define RECORD gb_process_record
static const gb_field process_fields[] = {
    {"process", AT(process, INTEGER), "process"},
    {"median_ns", AT(median, DURATION), "median"},
    {"stop_reason", AT(stop_reason, TEXT), "stopped by"},
    {"compile_ns", AT(compile, DURATION), "compile"},
    {"setup_ns", AT(setup, DURATION), "set-up"},
    {"upload_ns", AT(upload, DURATION), "upload"},
    {"device_bytes", AT(device_bytes, BYTES), "device memory"},
    {"peak_resident_bytes", AT(peak_resident_bytes, BYTES), "peak resident"},
    CLOCK_FIELDS("timer", "(SELECT " OLD_TIMER " FROM measurements m WHERE id = measurement_id)"),
    {0},
};
#undef RECORD

#define RECORD gb_repetition_record
static const gb_field repetition_fields[] = {
    {"process", AT(process, INTEGER), "process"},
    {"repetition", AT(repetition, INTEGER), "repetition"},
    {"span_ns", AT(span, DURATION), "span"},
    {"host_span_ns", AT(host_span, DURATION), "host span"},
    {"believed", AT(believed, BOOLEAN), "believed"},
    {"throttled", AT(throttled, BOOLEAN), "throttled"},
    {"clock_mhz", AT(clock_mhz, INTEGER), "MHz"},
    {"memory_clock_mhz", AT(memory_clock_mhz, INTEGER), "memory MHz"},
    {"celsius", AT(celsius, INTEGER), "°C"},
    {"held", AT(held, BOOLEAN), "held"},
    {0},
};
#undef RECORD

#define RECORD gb_datapoint_record
static const gb_field datapoint_fields[] = {
    {"process", AT(process, INTEGER), "process"},
    {"repetition", AT(repetition, INTEGER), "repetition"},
    {"iteration", AT(iteration, INTEGER), "iteration"},
    {"stage", AT(stage, TEXT), "stage"},
    {"queue", AT(queue, INTEGER), "queue"},
    {"chunk", AT(chunk, INTEGER), "chunk"},
    {"start_ns", AT(start, INTEGER), "start (ns)", .is_signed = true},
    {"duration_ns", AT(duration, INTEGER), "duration (ns)", .is_signed = true},
    {"believed", AT(believed, BOOLEAN), "believed", LOADED_LATER},
    {"is_transfer", AT(is_transfer, BOOLEAN), .before = "(stage GLOB 'upload*' OR stage GLOB 'download*')"},
    {0},
};
#undef RECORD

#define RECORD gb_diff_record
static const gb_field diff_fields[] = {
    {"process", AT(process, INTEGER), "process"},
    {"repetition", AT(repetition, INTEGER), "repetition"},
    {"iteration", AT(iteration, INTEGER), "iteration"},
    {"output", AT(output, TEXT), "output"},
    {"max_absolute", AT(max_absolute, REAL), "absolute", .digits = 3},
    {"max_relative", AT(max_relative, REAL), "relative", .digits = 3},
    {"max_ulps", AT(max_ulps, REAL), "ulps", .digits = 3},
    {"bound_share", AT(bound_share, REAL), "of bound", .digits = 3},
    {"mismatches", AT(mismatches, INTEGER), "mismatches"},
    {"first_mismatch", AT(first_mismatch, INTEGER), "first"},
    {0},
};
#undef RECORD

#define RECORD gb_metric_record
static const gb_field metric_fields[] = {
    {"name", AT(name, TEXT), "metric"},
    {"iteration", AT(iteration, INTEGER), "iteration"},
    {"value", AT(value, REAL), "value", .digits = 15},
    {0},
};
#undef RECORD

#define RECORD gb_part_time
static const gb_field iteration_time_fields[] = {
    {"iteration", AT(iteration, INTEGER), "iteration"},
    {"median_ns", AT(median, DURATION), "median"},
    {"min_ns", AT(min, DURATION), "least"},
    {"max_ns", AT(max, DURATION), "most"},
    {"samples", AT(samples, INTEGER), "samples"},
    {0},
};

static const gb_field stage_time_fields[] = {
    {"stage", AT(stage, TEXT), "stage"},
    {"median_ns", AT(median, DURATION), "median"},
    {"min_ns", AT(min, DURATION), "least"},
    {"max_ns", AT(max, DURATION), "most"},
    {"events", AT(events, INTEGER), "events"},
    {"samples", AT(samples, INTEGER), "samples"},
    {0},
};
#undef RECORD

/* Its figures come from the view `run_summaries`. */
#define RECORD gb_run_record
static const gb_field run_fields[] = {
    {"run", AT(id, INTEGER), "run", .sql = "id"},
    {"label", AT(label, TEXT), "label"},
    {"uuid", AT(uuid, TEXT)},
    {"command", AT(command, TEXT), "command"},
    {"started", AT(started, TEXT), "started"},
    {"ended", AT(ended, TEXT)},
    {"duration_ns", AT(duration, DURATION), "took", FIGURE("duration_ns")},
    {"state", AT(state, TEXT), "state", FIGURE("state")},
    {"exit_status", AT(exit_status, INTEGER), "exit status"},
    {"working_directory", AT(working_directory, TEXT), "directory"},
    {"working_commit", AT(working_commit, TEXT), "its commit"},
    {"version", AT(version, TEXT), "gpubench"},
    {"build_commit", AT(build_commit, TEXT), "built from"},
    {"compiler", AT(compiler, TEXT), "compiler"},
    {"compiler_flags", AT(compiler_flags, TEXT), "flags"},
    {"host", AT(host, TEXT), "host"},
    {"system", AT(system, TEXT), "system"},
    {"processor", AT(processor, TEXT), "processor"},
    {"affinity", AT(affinity, TEXT), "affinity"},
    {"threads", AT(threads, INTEGER), "threads"},
    {"processes", AT(processes, INTEGER), "processes"},
    {"variables", AT(environment, JSON), "variables"},
    {"size", AT(size, TEXT), "size"},
    {"flushes_cache", AT(flushes_cache, BOOLEAN), "flushes cache"},
    {"check_only", AT(check_only, BOOLEAN), "check only"},
    {"recompiles", AT(recompiles, BOOLEAN), .is_internal = true},
    {"repetitions", AT(repetitions, INTEGER), .is_positive = true, .is_internal = true},
    {"measure_seconds", AT(measure_seconds, REAL), .is_positive = true, .is_internal = true},
    {"kernel_folder", AT(kernel_folder, TEXT), .is_internal = true},
    {"role", AT(role, TEXT), .is_internal = true},
    {"shard", AT(shard, INTEGER), .is_positive = true, .is_internal = true},
    {"shards", AT(shards, INTEGER), .is_positive = true, .is_internal = true},
    {"selection", AT(selection, TEXT), .is_internal = true},
    {"batch", AT(batch, TEXT), .is_internal = true},
    {"results", AT(results, INTEGER), FIGURE("results"), .is_internal = true},
    {"ok", AT(ok, INTEGER), FIGURE("ok"), .is_internal = true},
    {"failed", AT(failed, INTEGER), FIGURE("failed"), .is_internal = true},
    {"unsupported", AT(unsupported, INTEGER), FIGURE("unsupported"), .is_internal = true},
    {0},
};
#undef RECORD

#define RECORD gb_shard_record
static const gb_field shard_fields[] = {
    {"shard", AT(shard, INTEGER)},
    {"uuid", AT(uuid, TEXT)},
    {"host", AT(host, TEXT)},
    {"started", AT(started, TEXT)},
    {"ended", AT(ended, TEXT)},
    {"exit_status", AT(exit_status, INTEGER)},
    {"is_replaced", AT(is_replaced, BOOLEAN)},
    {0},
};
#undef RECORD

#define RECORD gb_kernel_file
static const gb_field kernel_file_fields[] = {
    {"name", AT(name, TEXT)},
    {"source", AT(source, TEXT)},
    {0},
};
#undef RECORD

/* Only a device that runs C has an instruction set. */
static gb_cell isa_cell(const void *record) {
    const gb_device_info *device = record;
    return gb_text_cell(device->runs_c ? gb_isa_names[device->isa] : NULL);
}

/* Its id belongs to the run, so it is stored with each measurement. */
#define RECORD gb_device_info
static const gb_field device_fields[] = {
    {"device", AT(id, TEXT), "device", .sql = "device"},
    {"backend", AT(backend, TEXT)},
    {"name", AT(name, TEXT), "name"},
    {"vendor", AT(vendor, TEXT)},
    {"platform", AT(platform, TEXT), "platform", .hides_if_empty = true},
    {"compute_units", AT(compute_units, INTEGER), "units"},
    {"memory_bytes", AT(memory_bytes, BYTES), "memory"},
    {"driver", AT(driver, TEXT), "driver", .hides_if_empty = true},
    {"compiler", AT(compiler, TEXT), "compiler", .hides_if_empty = true},
    {"uuid", AT(uuid, TEXT)},
    {"stack_digest", AT(stack_digest, TEXT)},
    {"is_cpu", AT(is_cpu, BOOLEAN)},
    {"isa", AT(isa, TEXT), .names = gb_isa_names, .cell = isa_cell},
    {"has_f64", AT(has_f64, BOOLEAN)},
    {"has_atomics64", AT(has_atomics64, BOOLEAN)},
    {"keeps_subnormals", AT(keeps_subnormals, BOOLEAN)},
    {"max_group_size", AT(max_group_size, INTEGER)},
    {"max_allocation_bytes", AT(max_allocation_bytes, BYTES)},
    {"local_memory_bytes", AT(local_memory_bytes, BYTES)},
    {"cache_bytes", AT(cache_bytes, BYTES)},
    {"runs_c", AT(runs_c, BOOLEAN), .sql = "isa IS NOT NULL", .is_internal = true},
    {0},
};
#undef RECORD

#define RECORD gb_ceiling_record
static const gb_field ceiling_fields[] = {
    {"resource", AT(resource, TEXT)},
    {"rate", AT(rate, REAL)},
    {0},
};
#undef RECORD

#define RECORD gb_profile_error
static const gb_field error_fields[] = {
    {"output", AT(output, TEXT)},
    {"iteration", AT(iteration, INTEGER)},
    {"relative", AT(largest[GB_ERROR_RELATIVE], REAL), .sql = "max(max_relative)"},
    {"absolute", AT(largest[GB_ERROR_ABSOLUTE], REAL), .sql = "max(max_absolute)"},
    {"ulps", AT(largest[GB_ERROR_ULPS], REAL), .sql = "max(max_ulps)"},
    {"bound", AT(largest[GB_ERROR_BOUND], REAL), .sql = "max(bound_share)"},
    {0},
};
#undef RECORD

#define RECORD gb_convergence
static const gb_field convergence_fields[] = {
    {"best", AT(best, REAL)},
    {"iteration", AT(iteration, INTEGER)},
    {"median_ns", AT(time, DURATION)},
    {0},
};
#undef RECORD

#define TYPE(name, record, list) .table = (name), .size = sizeof(record), .fields = (list)
#define OF_RUN .owner = "run_id"
#define OF_MEASUREMENT .owner = "measurement_id"

const gb_record_type
    gb_measurement_type = {TYPE("measurements", gb_measurement_record, measurement_fields)},
    gb_case_type = {TYPE("cases", gb_measurement_record, case_fields)},
    gb_tuning_type = {TYPE("tunings", gb_measurement_record, tuning_fields)},
    gb_run_type = {TYPE("runs", gb_run_record, run_fields)},
    gb_shard_type = {TYPE("shards", gb_shard_record, shard_fields), OF_RUN, .order = "shard"},
    gb_kernel_file_type = {TYPE("kernel_files", gb_kernel_file, kernel_file_fields), OF_RUN, .order = "name"},
    gb_device_type = {TYPE("devices", gb_device_info, device_fields)},
    gb_ceiling_type = {TYPE("ceilings", gb_ceiling_record, ceiling_fields), .owner = "device_id", .order = "resource"},
    gb_convergence_type = {TYPE("objective_times", gb_convergence, convergence_fields)},
    gb_error_type = {TYPE("diffs", gb_profile_error, error_fields)},
    gb_iteration_time_type = {TYPE("iteration_times", gb_part_time, iteration_time_fields)},
    gb_stage_time_type = {TYPE("stage_times", gb_part_time, stage_time_fields)};

const gb_record_type gb_detail_types[GB_DETAIL_LISTS] = {
    [GB_PROCESSES] = {TYPE("processes", gb_process_record, process_fields), OF_MEASUREMENT, .order = "process"},
    [GB_REPETITIONS] = {TYPE("repetitions", gb_repetition_record, repetition_fields), OF_MEASUREMENT, .order = "process, repetition"},
    [GB_DATAPOINTS] = {TYPE("datapoints", gb_datapoint_record, datapoint_fields), OF_MEASUREMENT},
    [GB_DIFFS] = {TYPE("diffs", gb_diff_record, diff_fields), OF_MEASUREMENT},
    [GB_METRICS] = {TYPE("metrics", gb_metric_record, metric_fields), OF_MEASUREMENT},
};
// clang-format on

GArray **gb_detail_list_of(const gb_measurement_record *measurement, gb_detail_list which) {
    GArray *const *lists[] = {[GB_PROCESSES] = &measurement->processes,
                              [GB_REPETITIONS] = &measurement->repetitions,
                              [GB_DATAPOINTS] = &measurement->datapoints,
                              [GB_DIFFS] = &measurement->diffs,
                              [GB_METRICS] = &measurement->metrics};
    return (GArray **)lists[which];
}

void gb_start_details(gb_measurement_record *measurement) {
    for (gb_detail_list each = 0; each < GB_DETAIL_LISTS; each++)
        if (!*gb_detail_list_of(measurement, each))
            *gb_detail_list_of(measurement, each) =
                g_array_new(false, true, gb_detail_types[each].size);
}

void gb_free_details(gb_measurement_record *measurement) {
    for (gb_detail_list each = 0; each < GB_DETAIL_LISTS; each++)
        g_clear_pointer(gb_detail_list_of(measurement, each), g_array_unref);
}

gb_measurement_record gb_new_measurement(void) {
    gb_measurement_record record = {
        .median = NAN, .median_low = NAN, .median_high = NAN, .gate_threshold = NAN};
    gb_start_details(&record);
    return record;
}

const gb_field *gb_find_field(const gb_record_type *type, const char *name) {
    for (const gb_field *field = type->fields; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

static gb_cell integer_cell(const gb_field *field, int64_t value) {
    if (field->names)
        return gb_text_cell(field->names[value]);
    if (field->is_positive ? value <= 0 : value == GB_NONE && !field->is_signed)
        return gb_null_cell();
    if (field->kind == GB_CELL_DURATION)
        return gb_duration_cell(value);
    return (gb_cell){.kind = field->kind, .integer = value};
}

static gb_cell real_cell(const gb_field *field, double value) {
    if (field->kind == GB_CELL_DURATION)
        return gb_real_duration_cell(value);
    return gb_real_cell(field->is_positive && value <= 0 ? NAN : value,
                        field->digits ? field->digits : USUAL_DIGITS);
}

static gb_cell text_cell(const gb_field *field, const char *text) {
    return field->kind == GB_CELL_JSON ? gb_json_cell(text) : gb_text_cell(text);
}

gb_cell gb_field_cell(const gb_field *field, const void *record) {
    const void *member = (const char *)record + field->member.offset;
    if (field->cell)
        return field->cell(record);
    switch (field->member.type) {
    case GB_MEMBER_BOOL:
        return integer_cell(field, *(const bool *)member);
    case GB_MEMBER_INT:
        return integer_cell(field, *(const int *)member);
    case GB_MEMBER_INT64:
        return integer_cell(field, *(const int64_t *)member);
    case GB_MEMBER_DOUBLE:
        return real_cell(field, *(const double *)member);
    case GB_MEMBER_POINTER:
        return text_cell(field, *(const char *const *)member);
    default:
        return text_cell(field, member);
    }
}
