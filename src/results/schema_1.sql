-- The first schema. Once released it never changes: later versions are further files.
-- Times are nanoseconds; processes, repetitions, iterations and chunks count from 0.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE, -- the same in every database that holds this run
    label TEXT,
    started TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    ended TEXT, -- NULL while the run is unfinished
    exit_status INTEGER,
    command TEXT,
    working_directory TEXT,
    working_commit TEXT,
    version TEXT,
    build_commit TEXT,
    compiler TEXT,
    compiler_flags TEXT,
    host TEXT,
    system TEXT,
    processor TEXT,
    affinity TEXT,
    variables TEXT, -- JSON: the environment variables that steer drivers and threads
    size TEXT,
    threads INTEGER,
    processes INTEGER,
    flushes_cache INTEGER NOT NULL,
    check_only INTEGER NOT NULL,
    recompiles INTEGER NOT NULL DEFAULT 0, -- every process started with an empty kernel cache
    repetitions INTEGER, -- of each process, if their number was fixed
    measure_seconds REAL,
    kernel_folder TEXT, -- its files are in kernel_files
    role TEXT CHECK (role IN ('baseline', 'candidate')), -- in a live gate
    shard INTEGER, -- counts from 1; NULL for a whole run, and one that was joined from shards
    shards INTEGER,
    selection TEXT, -- a digest of what it was to run, in all its shards, and how
    batch TEXT, -- the same for the tasks of one submission
    CHECK ((ended IS NULL) = (exit_status IS NULL))
);

-- The parts of a joined run.
CREATE TABLE shards (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    shard INTEGER NOT NULL,
    uuid TEXT NOT NULL, -- of the run that it was
    host TEXT,
    started TEXT NOT NULL,
    ended TEXT NOT NULL,
    exit_status INTEGER NOT NULL,
    is_replaced INTEGER NOT NULL DEFAULT 0, -- it failed, and a later attempt has its place
    PRIMARY KEY (run_id, uuid)
);

CREATE TABLE kernel_files (
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    source TEXT,
    PRIMARY KEY (run_id, name)
);

CREATE TABLE devices (
    id INTEGER PRIMARY KEY,
    backend TEXT NOT NULL,
    name TEXT,
    vendor TEXT,
    platform TEXT,
    driver TEXT,
    compiler TEXT,
    uuid TEXT,
    stack_digest TEXT, -- of the loaded driver and compiler files, and their variables
    is_cpu INTEGER NOT NULL,
    isa TEXT,
    has_f64 INTEGER NOT NULL,
    has_atomics64 INTEGER NOT NULL,
    keeps_subnormals INTEGER NOT NULL,
    compute_units INTEGER,
    max_group_size INTEGER,
    memory_bytes INTEGER,
    max_allocation_bytes INTEGER,
    local_memory_bytes INTEGER,
    cache_bytes INTEGER
);

CREATE TABLE cases (
    id INTEGER PRIMARY KEY,
    algorithm TEXT NOT NULL,
    name TEXT NOT NULL,
    parameters TEXT, -- JSON
    input_digest TEXT, -- NULL when the input was too large to make
    UNIQUE (name, algorithm, parameters, input_digest)
);

CREATE TABLE measurements (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    case_id INTEGER NOT NULL REFERENCES cases,
    device_id INTEGER NOT NULL REFERENCES devices,
    device TEXT NOT NULL, -- as --device named it in this run: 'opencl:0'
    variant TEXT NOT NULL,
    settings TEXT, -- JSON: those that the user set
    tuned_settings TEXT, -- JSON: those that a tuned shape added
    launch_shape TEXT, -- JSON: what the settings that can be tuned came to
    promise TEXT, -- 'unchecked' for an imported result
    status TEXT NOT NULL CHECK (status IN
        ('ok', 'wrong', 'build_failed', 'crashed', 'timeout', 'unsupported')),
    message TEXT,
    digest TEXT, -- of the outputs
    seed INTEGER,
    input_path TEXT,
    input_note TEXT,
    kernel_digest TEXT,
    kernel_options TEXT,
    dump TEXT,
    iterations INTEGER,
    median_ns INTEGER, -- the span of a repetition, with its 95% interval
    median_low_ns INTEGER,
    median_high_ns INTEGER,
    iteration_ns INTEGER, -- the median of iteration_spans
    least_bytes REAL, -- of one repetition
    operations REAL,
    arithmetic TEXT, -- 'f32' or 'f64' where the operations are floating-point
    transfer_bytes REAL, -- between the host and the device, in the busier direction
    ceiling_of TEXT, -- the resource whose ceiling this measures, if any
    shard INTEGER, -- in a joined run
    objective TEXT, -- the metric that the iterations lower
    objective_key TEXT, -- the same for cases that lower one function by different methods
    gate_threshold REAL, -- per cent, where the suite set one
    plugins TEXT, -- JSON: the files that added the algorithm and the variant
    command TEXT, -- that runs an imported benchmark alone
    disturbed INTEGER NOT NULL DEFAULT 0, -- another run used the device meanwhile
    CONSTRAINT only_ok_results_have_times CHECK (status = 'ok' OR
        coalesce(median_ns, median_low_ns, median_high_ns, iteration_ns) IS NULL)
);
CREATE INDEX measurements_by_run ON measurements (run_id);
CREATE INDEX measurements_by_objective ON measurements (run_id, objective_key);
CREATE INDEX measurements_by_case ON measurements (case_id);
CREATE INDEX measurements_by_ceiling ON measurements (device_id, ceiling_of)
    WHERE ceiling_of IS NOT NULL;

CREATE TABLE processes (
    measurement_id INTEGER NOT NULL REFERENCES measurements ON DELETE CASCADE,
    process INTEGER NOT NULL,
    median_ns INTEGER,
    stop_reason TEXT,
    compile_ns INTEGER,
    setup_ns INTEGER,
    upload_ns INTEGER,
    device_bytes INTEGER,
    peak_resident_bytes INTEGER,
    PRIMARY KEY (measurement_id, process)
) WITHOUT ROWID;

CREATE TABLE repetitions (
    measurement_id INTEGER NOT NULL REFERENCES measurements ON DELETE CASCADE,
    process INTEGER NOT NULL,
    repetition INTEGER NOT NULL,
    span_ns INTEGER NOT NULL,
    host_span_ns INTEGER,
    believed INTEGER NOT NULL, -- 0 when an event was zero, reversed or longer than host_span_ns
    throttled INTEGER NOT NULL,
    clock_mhz INTEGER,
    memory_clock_mhz INTEGER,
    celsius INTEGER,
    PRIMARY KEY (measurement_id, process, repetition)
) WITHOUT ROWID;

CREATE TABLE datapoints (
    measurement_id INTEGER NOT NULL REFERENCES measurements ON DELETE CASCADE,
    sequence INTEGER NOT NULL, -- the order of recording
    process INTEGER NOT NULL,
    repetition INTEGER NOT NULL,
    iteration INTEGER, -- NULL for work outside the iterations
    stage TEXT NOT NULL,
    queue INTEGER,
    chunk INTEGER,
    start_ns INTEGER NOT NULL, -- from the repetition's first event
    duration_ns INTEGER NOT NULL,
    PRIMARY KEY (measurement_id, sequence)
) WITHOUT ROWID;

CREATE TABLE diffs (
    measurement_id INTEGER NOT NULL REFERENCES measurements ON DELETE CASCADE,
    sequence INTEGER NOT NULL,
    process INTEGER,
    repetition INTEGER, -- NULL in the untimed checking pass
    iteration INTEGER,
    output TEXT NOT NULL,
    max_absolute REAL, -- infinite for an unexpected NaN
    max_relative REAL,
    max_ulps REAL,
    bound_share REAL, -- the largest error over its bound
    mismatches INTEGER,
    first_mismatch INTEGER, -- a row-major index
    PRIMARY KEY (measurement_id, sequence)
) WITHOUT ROWID;

CREATE TABLE metrics (
    measurement_id INTEGER NOT NULL REFERENCES measurements ON DELETE CASCADE,
    sequence INTEGER NOT NULL,
    name TEXT NOT NULL,
    iteration INTEGER, -- NULL for a final value
    value REAL, -- NULL for NaN
    PRIMARY KEY (measurement_id, sequence)
) WITHOUT ROWID;

-- What each search of `tune` found. It belongs to no run.
CREATE TABLE tunings (
    id INTEGER PRIMARY KEY,
    found TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ', 'now')),
    case_id INTEGER NOT NULL REFERENCES cases,
    device_id INTEGER NOT NULL REFERENCES devices,
    device TEXT NOT NULL,
    variant TEXT NOT NULL,
    settings TEXT,
    tuned_settings TEXT, -- NULL where nothing beat the default
    launch_shape TEXT,
    kernel_digest TEXT,
    program_digest TEXT, -- of the program or plug-in, where the kernels are C functions in it
    default_ns INTEGER NOT NULL,
    tuned_ns INTEGER
);
CREATE INDEX tunings_by_case ON tunings (case_id);

-- The newest finding for each case, variant, model of device and driver.
CREATE VIEW tuned_shapes AS
SELECT t.*, c.algorithm, c.name AS case_name, c.parameters, c.input_digest, d.backend,
    d.name AS device_name, d.platform, d.driver, d.compiler, d.isa, d.compute_units
FROM (
    SELECT t.id, row_number() OVER (PARTITION BY case_id, variant, settings, backend, name,
        platform, driver, compiler, isa, compute_units ORDER BY found DESC, t.id DESC) AS age
    FROM tunings t JOIN devices d ON d.id = t.device_id)
JOIN tunings t USING (id)
JOIN cases c ON c.id = t.case_id
JOIN devices d ON d.id = t.device_id
WHERE age = 1 AND tuned_settings IS NOT NULL;

CREATE VIEW run_summaries AS
SELECT r.*,
    CASE WHEN ended IS NULL THEN 'unfinished' ELSE 'finished' END AS state,
    CAST(round((julianday(ended) - julianday(started)) * 86400e3) AS INTEGER) * 1000000
        AS duration_ns,
    count(m.id) AS results,
    count(CASE WHEN m.status = 'ok' THEN 1 END) AS ok,
    count(CASE WHEN m.status = 'unsupported' THEN 1 END) AS unsupported,
    count(CASE WHEN m.status NOT IN ('ok', 'unsupported') THEN 1 END) AS failed
FROM runs r LEFT JOIN measurements m ON m.run_id = r.id
GROUP BY r.id;

-- Rates are in GB/s or GFLOP/s. A run with a warm cache may have measured the cache.
CREATE VIEW ceilings AS
SELECT device_id, ceiling_of AS resource, m.id AS measurement_id,
    max(CASE ceiling_of WHEN 'memory' THEN least_bytes WHEN 'transfer' THEN transfer_bytes
        ELSE operations END / median_ns) AS rate
FROM measurements m JOIN runs r ON r.id = m.run_id
WHERE ceiling_of IS NOT NULL AND median_ns IS NOT NULL AND r.flushes_cache
GROUP BY device_id, ceiling_of;

-- How much of each ceiling a measurement uses. The largest share binds.
CREATE VIEW ceiling_shares AS
SELECT m.run_id, m.id AS measurement_id, c.resource,
    CASE c.resource WHEN 'memory' THEN least_bytes WHEN 'transfer' THEN transfer_bytes
        WHEN arithmetic THEN operations END / median_ns / c.rate AS share
FROM measurements m JOIN ceilings c USING (device_id)
WHERE share IS NOT NULL;

CREATE VIEW results AS
SELECT m.id AS measurement_id, m.run_id, r.label, m.case_id, c.algorithm, c.name AS case_name,
    m.variant, m.settings, m.device, m.device_id, d.name AS device_name, m.status, m.promise,
    m.median_ns, m.median_low_ns, m.median_high_ns, m.iterations, m.iteration_ns,
    m.least_bytes / m.median_ns AS gb_per_s,
    CASE WHEN m.arithmetic IS NOT NULL THEN m.operations / m.median_ns END AS gflop_per_s,
    (SELECT max(share) FROM ceiling_shares WHERE measurement_id = m.id) AS ceiling_share,
    (SELECT resource FROM ceiling_shares WHERE measurement_id = m.id ORDER BY share DESC LIMIT 1)
        AS bound_by,
    m.least_bytes, m.operations, m.transfer_bytes, m.digest, m.message,
    c.parameters, c.input_digest, m.seed, m.input_path, m.input_note,
    m.kernel_digest, m.kernel_options, m.dump, m.objective,
    m.tuned_settings, m.launch_shape, m.disturbed,
    (SELECT count(*) FROM processes WHERE measurement_id = m.id) AS processes,
    (SELECT count(*) FROM repetitions WHERE measurement_id = m.id AND believed) AS repetitions,
    (SELECT count(*) FROM repetitions WHERE measurement_id = m.id AND NOT believed) AS unbelieved,
    (SELECT count(*) FROM repetitions WHERE measurement_id = m.id AND throttled) AS throttled,
    (SELECT group_concat(DISTINCT stop_reason) FROM processes WHERE measurement_id = m.id)
        AS stop_reason,
    (SELECT max(device_bytes) FROM processes WHERE measurement_id = m.id) AS device_bytes,
    (SELECT max(peak_resident_bytes) FROM processes WHERE measurement_id = m.id)
        AS peak_resident_bytes
FROM measurements m
JOIN runs r ON r.id = m.run_id
JOIN cases c ON c.id = m.case_id
JOIN devices d ON d.id = m.device_id;

-- The views below group by run_id too, so that a filter on it reaches the tables' indexes.

CREATE VIEW believed_datapoints AS
SELECT m.run_id, p.*
FROM measurements m
JOIN datapoints p ON p.measurement_id = m.id
JOIN repetitions r USING (measurement_id, process, repetition)
WHERE m.status = 'ok' AND r.believed;

CREATE VIEW iteration_spans AS
SELECT run_id, measurement_id, process, repetition, iteration,
    max(start_ns + duration_ns) - min(start_ns) AS span_ns -- not a sum: queues overlap
FROM believed_datapoints
WHERE iteration IS NOT NULL
GROUP BY run_id, measurement_id, process, repetition, iteration;

-- The first iteration that came within 1% of the best value which the run has for the problem, and
-- the median time from a repetition's first event to the end of it. NULL if none did.
-- `reached` and the groups of one row keep SQLite from finding both again for every datapoint.
CREATE VIEW objective_times AS
SELECT *, (
    SELECT CAST(round(avg(end_ns)) AS INTEGER) FROM (
        SELECT max(start_ns + duration_ns) AS end_ns, count(*) OVER () AS samples,
            row_number() OVER (ORDER BY max(start_ns + duration_ns)) AS place
        FROM (SELECT t.iteration AS reached) CROSS JOIN believed_datapoints p
        WHERE p.measurement_id = t.measurement_id AND p.iteration <= reached
        GROUP BY process, repetition)
    WHERE place IN ((samples + 1) / 2, samples / 2 + 1)) AS median_ns
FROM (
    SELECT *, (
        SELECT min(iteration) FROM metrics v
        WHERE v.measurement_id = b.measurement_id AND name = objective
            AND value <= best + 0.01 * abs(best)) AS iteration
    FROM (
        SELECT m.run_id, m.id AS measurement_id, m.objective, (
            SELECT min(value) FROM measurements other JOIN metrics v ON v.measurement_id = other.id
            WHERE other.run_id = m.run_id AND other.objective_key IS m.objective_key
                AND (other.case_id = m.case_id OR m.objective_key IS NOT NULL) AND other.status = 'ok'
                AND v.name = m.objective AND v.iteration IS NOT NULL) AS best
        FROM measurements m
        WHERE m.status = 'ok' AND m.objective IS NOT NULL
        GROUP BY m.run_id, m.id) b) t;

CREATE VIEW stage_sums AS
SELECT run_id, measurement_id, process, repetition, iteration, stage,
    sum(duration_ns) AS sum_ns, count(*) AS events, min(sequence) AS first_sequence
FROM believed_datapoints
GROUP BY run_id, measurement_id, process, repetition, iteration, stage;

-- These pick each group's middle row, because SQLite would not carry a filter through a second
-- GROUP BY, and would then read every datapoint.

CREATE VIEW iteration_times AS
SELECT t.run_id, t.measurement_id, r.case_name, r.variant, r.settings, r.device, iteration,
    CASE WHEN samples % 2 THEN span_ns ELSE (span_ns + next_ns + 1) / 2 END AS median_ns,
    min_ns, max_ns, samples
FROM (
    SELECT *, row_number() OVER sorted AS place, count(*) OVER sorted AS samples,
        lead(span_ns) OVER sorted AS next_ns,
        min(span_ns) OVER sorted AS min_ns, max(span_ns) OVER sorted AS max_ns
    FROM iteration_spans
    WINDOW sorted AS (PARTITION BY run_id, measurement_id, iteration ORDER BY span_ns
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) t
JOIN results r USING (measurement_id)
WHERE place = (samples + 1) / 2;

CREATE VIEW stage_times AS
SELECT t.run_id, t.measurement_id, r.case_name, r.variant, r.settings, r.device, stage,
    CASE WHEN samples % 2 THEN sum_ns ELSE (sum_ns + next_ns + 1) / 2 END AS median_ns,
    min_ns, max_ns, events, samples, earliest AS first_sequence
FROM (
    SELECT *, row_number() OVER sorted AS place, count(*) OVER sorted AS samples,
        lead(sum_ns) OVER sorted AS next_ns,
        min(sum_ns) OVER sorted AS min_ns, max(sum_ns) OVER sorted AS max_ns,
        min(first_sequence) OVER sorted AS earliest
    FROM stage_sums
    WINDOW sorted AS (PARTITION BY run_id, measurement_id, stage ORDER BY sum_ns
        ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)) t
JOIN results r USING (measurement_id)
WHERE place = (samples + 1) / 2;
