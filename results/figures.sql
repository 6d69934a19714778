-- Views of the published run, but for lm's: one named table_NAME for each table of docs/performance.md, and
-- `headline` for its plot. The targets are stated here. Times are in milliseconds.

-- A time, or a factor on the fastest peer's, or on that of `sum`.
CREATE TEMP TABLE targets (shape, ms, of_peer, of_sum);
INSERT INTO targets VALUES
    ('2^26, 4, 4', 0.55, NULL, NULL),
    ('2^26, 4, 64', 2.5, NULL, NULL),
    ('2^24, 16, 16', 0.8, NULL, NULL),
    ('2^22, 64, 256', 1.4, NULL, NULL),
    ('2^20, 128, 1024', 1.2, NULL, NULL),
    ('sum, 2^14 × 2^14', NULL, 1.03, NULL),
    ('sum_symmetric, 2^14 × 2^14', NULL, NULL, 0.6),
    ('colwise, 2^14 × 2^14', NULL, 1.05, NULL),
    ('rowwise, 2^14 × 2^14', NULL, 1.05, NULL),
    ('colwise, 16 × 2^24', 0.45, NULL, NULL),
    ('rowwise, 16 × 2^24', NULL, 1.05, NULL),
    ('colwise, 2^24 × 16', NULL, 1.05, NULL),
    ('rowwise, 2^24 × 16', NULL, 1.05, NULL),
    ('uniform, 256 bins, 32 bits', 0.73, NULL, NULL),
    ('log, 256 bins, 32 bits', 0.75, NULL, NULL),
    ('lloyd, 256 bins, 32 bits', 0.8, NULL, NULL),
    ('lloyd, 4096 bins, 32 bits', 1.0, NULL, NULL),
    ('uniform, 256 bins, 8 bits', 0.5, NULL, NULL),
    ('log, 256 bins, 8 bits', 0.52, NULL, NULL),
    ('lloyd, 256 bins, 8 bits', 0.55, NULL, NULL),
    ('lloyd, 4096 bins, 16 bits', 0.8, NULL, NULL),
    ('64 trees, depth 12', 150, NULL, NULL);

-- With the number of cases that each takes.
CREATE TEMP TABLE peer_names (variant, peer, cases);
INSERT INTO peer_names VALUES
    ('flash_kmeans', 'Flash-KMeans', 5), ('flash_kmeans_f16', 'Flash-KMeans f16', 5),
    ('pytorch', 'PyTorch', 11), ('cub', 'CUB', 4), ('cublas', 'cuBLAS', 8), ('thrust', 'Thrust', 4),
    ('openblas', 'OpenBLAS', 8), ('scikit_learn', 'scikit-learn', 6);

-- A sum on the cpu device is held to the probe just before it, and the rest to the best one.
CREATE TEMP TABLE measured AS
SELECT r.*, peer,
    CASE backend WHEN 'opencl' THEN iif(is_cpu, 'pocl', 'opencl') ELSE backend END AS api,
    parameters ->> 'n' AS n, parameters ->> 'rows' AS height, parameters ->> 'cols' AS width,
    iif(parameters ->> 'code_bits' = '32', 32, iif(parameters ->> 'bins' > 256, 16, 8)) AS code_bits,
    iif(backend = 'cpu' AND algorithm = 'reduce',
        (SELECT gb_per_s FROM results p WHERE p.device_id = r.device_id AND p.algorithm = 'ceilings'
            AND p.measurement_id < r.measurement_id ORDER BY p.measurement_id DESC),
        (SELECT rate FROM ceilings c WHERE c.device_id = r.device_id AND resource = 'memory'))
        AS bandwidth
FROM results r JOIN devices d ON d.id = device_id LEFT JOIN peer_names USING (variant)
WHERE status != 'unsupported';

-- Each algorithm's own kind of time. A result that is not ok has none.
CREATE TEMP TABLE timed AS
SELECT m.*,
    CASE algorithm
    WHEN 'kmeans' THEN printf('2^%g, %d, %d', log2(n), parameters ->> 'd', parameters ->> 'k')
    WHEN 'reduce' THEN printf('%s, %s × %s', parameters ->> 'op',
        iif(height > 1000, printf('2^%g', log2(height)), height),
        iif(width > 1000, printf('2^%g', log2(width)), width))
    WHEN 'quantize' THEN
        printf('%s, %d bins, %d bits', parameters ->> 'method', parameters ->> 'bins', code_bits)
    WHEN 'forest' THEN printf('%d trees, depth %d', parameters ->> 'trees', parameters ->> 'depth')
    END AS shape,
    CASE algorithm
    -- A peer may do more in some iterations, so its fastest counts.
    WHEN 'kmeans' THEN iif(peer IS NULL, iteration_ns,
        (SELECT min(median_ns) FROM iteration_times i WHERE i.measurement_id = m.measurement_id))
    WHEN 'quantize' THEN (SELECT median_ns FROM stage_times s
        WHERE s.measurement_id = m.measurement_id AND stage = 'quantize')
    ELSE median_ns
    END / 1e6 AS ms,
    CASE algorithm
    WHEN 'kmeans' THEN least_bytes / iterations
    WHEN 'reduce' THEN least_bytes
    WHEN 'quantize' THEN n * (4 + code_bits / 8)
    END AS bytes
FROM measured m
WHERE label = 'published' AND variant != 'buffered' AND algorithm != 'ceilings';

-- Three digits, and no exponent.
CREATE TEMP VIEW shown AS
SELECT *, iif(ms IS NULL, iif(status = 'ok', 'never', status),
    printf('%.*f', max(0, 2 - CAST(floor(log10(ms)) AS INTEGER)), ms)) AS time
FROM timed;

-- Ours on cuda or cpu, with the same through OpenCL and with the peers. A GPU's result is set against
-- the CPU's peers only where it has none of its own.
CREATE TEMP VIEW rivals AS
SELECT ours.measurement_id AS ours, theirs.peer, theirs.ms, theirs.time, theirs.api
FROM timed ours JOIN shown theirs USING (case_id)
WHERE theirs.peer IS NOT NULL AND (theirs.api = ours.api OR ours.algorithm = 'forest');

CREATE TEMP TABLE figures AS
SELECT f.*, bytes / f.ms / 1e6 / bandwidth AS share,
    (SELECT ms FROM timed o WHERE o.case_id = f.case_id
        AND o.api = iif(f.api = 'cpu', 'pocl', 'opencl')) / f.ms AS through_opencl,
    (SELECT group_concat(peer || ' ' || time, ', ')
        FROM (SELECT * FROM rivals WHERE ours = f.measurement_id ORDER BY ms NULLS LAST)) AS peers,
    (SELECT min(ms) FROM rivals WHERE ours = f.measurement_id) AS peer_ms,
    (SELECT peer FROM rivals WHERE ours = f.measurement_id ORDER BY ms NULLS LAST) AS fastest_peer
FROM shown f WHERE peer IS NULL AND api IN ('cuda', 'cpu');

CREATE TEMP VIEW worded AS
SELECT *, iif(peer_ms IS NULL OR ms IS NULL, '',
        printf(iif(peer_ms / ms < 9.95, '%.2f', '%.0f'), peer_ms / ms)) AS ratio,
    iif(share IS NULL, '', printf('%.*f%%', api = 'cpu', 100 * share)) AS percent,
    iif(through_opencl IS NULL, '', printf('%.2f', through_opencl) ||
        iif(through_opencl > iif(api = 'cpu', 4, 1.15), ' **missed**', '')) AS opencl
FROM figures;

CREATE TEMP VIEW on_gpu AS
SELECT algorithm, case_id, shape AS "Case", time AS "gpubench",
    iif(most < 10, printf('%.3f', most), most) || iif(ms <= most, '', ' **missed**') AS "Target",
    coalesce(peers, '') AS "Peers", ratio AS "Speed-up", percent AS "Of bandwidth",
    opencl AS "OpenCL / CUDA"
FROM (
    SELECT w.*, t.rowid AS place, coalesce(t.ms, of_peer * peer_ms, of_sum * (SELECT ms FROM figures
        WHERE api = 'cuda' AND shape GLOB 'sum,*')) AS most
    FROM worded w LEFT JOIN targets t USING (shape) WHERE api = 'cuda')
ORDER BY place;

CREATE TEMP VIEW table_kmeans AS
SELECT "Case" AS "n, d, k", gpubench, Target, Peers, "Speed-up", "Of bandwidth", "OpenCL / CUDA"
FROM on_gpu WHERE algorithm = 'kmeans';

CREATE TEMP VIEW table_reduce AS
SELECT "Case", gpubench, Target, Peers, "Speed-up", "Of bandwidth", "OpenCL / CUDA"
FROM on_gpu WHERE algorithm = 'reduce';

CREATE TEMP VIEW table_quantize AS
SELECT "Case", gpubench, Target, Peers, "Speed-up", "Of bandwidth", "OpenCL / CUDA",
    (SELECT group_concat(printf('%.3g', median_ns / 1e6), ', ') FROM (SELECT median_ns FROM timed t
        WHERE t.case_id = g.case_id AND api = 'cuda' ORDER BY peer)) AS "All stages: ours, Thrust"
FROM on_gpu g WHERE algorithm = 'quantize';

CREATE TEMP VIEW table_forest AS
SELECT "Case", gpubench, Target, Peers AS "Peer, on the CPU", "Speed-up", "OpenCL / CUDA",
    (SELECT printf('%.3f, %.3f', ours, theirs) || iif(ours >= theirs - 0.01, '', ' **missed**') FROM (
        SELECT max(value) FILTER (WHERE peer IS NULL) AS ours,
            max(value) FILTER (WHERE peer IS NOT NULL) AS theirs
        FROM timed JOIN metrics USING (measurement_id) WHERE name = 'accuracy' AND api = 'cpu'))
        AS "Accuracy: ours, the peer's"
FROM on_gpu WHERE algorithm = 'forest';

CREATE TEMP VIEW table_buffered AS
SELECT printf('2^%g, %d, %d', log2(n), parameters ->> 'd', parameters ->> 'k') AS "n, d, k",
    printf('%.1f', iteration_ns / 1e6) AS "`buffered`",
    printf('%.0f%%', 100 * share) || iif(share >= 0.9, '', ' **missed**') AS "Of the upload rate"
FROM measured JOIN ceiling_shares USING (measurement_id)
WHERE variant = 'buffered' AND resource = 'transfer' ORDER BY measurement_id;

CREATE TEMP VIEW table_cpu AS
SELECT algorithm || ': ' || shape AS "Case", time AS "`cpu`", coalesce(peers, '') AS "Peer",
    ratio AS "Speed-up",
    iif(least IS NULL, '', printf('%g', least) || iif(peer_ms / ms >= least, '', ' **missed**'))
        AS "Its target",
    percent AS "Of bandwidth", opencl AS "PoCL / `cpu`"
FROM (SELECT *, CASE algorithm WHEN 'kmeans' THEN iif(parameters ->> 'd' <= 16, 3, 1.2)
    WHEN 'forest' THEN 3 END AS least FROM worded WHERE api = 'cpu')
WHERE algorithm != 'reduce' ORDER BY measurement_id;

CREATE TEMP VIEW table_cpusums AS
SELECT shape AS "Case", time AS "`cpu`", coalesce(peers, '') AS "Peer", ratio AS "Speed-up",
    printf('%.0f', bandwidth) AS "Probe, GB/s",
    percent || iif(share >= 0.8, '', ' **missed**') AS "Of that", opencl AS "PoCL / `cpu`"
FROM worded WHERE api = 'cpu' AND algorithm = 'reduce' ORDER BY measurement_id;

CREATE TEMP VIEW table_ceilings AS
SELECT CASE api WHEN 'cuda' THEN 'CUDA' WHEN 'opencl' THEN 'OpenCL' ELSE '`cpu`' END AS "Device",
    printf('%.0f', max(gb_per_s) FILTER (WHERE probe = 'read')) AS "Read, GB/s",
    printf('%.0f', max(gb_per_s) FILTER (WHERE probe = 'copy')) AS "Copy, GB/s",
    iif(api = 'cpu', '', printf('%.1f', max(transfer_bytes / median_ns))) AS "Pinned upload, GB/s",
    printf('%.1f', max(gflop_per_s) / 1000) AS "f32 `fma`, TFLOP/s"
FROM (SELECT *, parameters ->> 'probe' AS probe FROM measured WHERE algorithm = 'ceilings')
GROUP BY api ORDER BY min(measurement_id);

-- The mean iteration, since those of a forest or a solve differ.
CREATE TEMP VIEW table_scaling AS
SELECT '`' || algorithm || '`' AS "Algorithm",
    printf('%,d to %,d', min(size), max(size)) AS "Points, values, rows or observations",
    printf('%.3g to %.3g', min(ms), max(ms)) AS "Time per iteration",
    printf('%.1f', max(ms) / min(ms)) || iif(max(ms) <= 12 * min(ms), '', ' **missed**') AS "Ratio",
    printf('%.0f to %.0f', min(device_bytes) / 1e6, max(device_bytes) / 1e6) AS "Device memory, MB",
    printf('%.1f', 1.0 * max(device_bytes) / min(device_bytes)) ||
        iif(max(device_bytes) <= 11 * min(device_bytes), '', ' **missed**') AS "Its ratio"
FROM (SELECT *, coalesce(n, height * width, parameters ->> 'factors') AS size,
    median_ns / 1e6 / iterations AS ms FROM measured WHERE label = 'scaling')
GROUP BY algorithm ORDER BY min(measurement_id);

-- What would leave a gap in a table, or make a target easier. A run with any is not published.
CREATE TEMP VIEW flaws AS
SELECT printf('%s on %s, %s: %s', variant, device, case_name, status)
FROM results LEFT JOIN peer_names USING (variant)
WHERE status != 'ok' AND (status != 'unsupported' OR peer IS NULL)
UNION ALL
SELECT printf('%s has %d results, and not %d', peer, count(measurement_id), cases)
FROM peer_names LEFT JOIN measured USING (peer) GROUP BY peer HAVING count(measurement_id) != cases
UNION ALL
SELECT printf('%s has no time through %s', shape, column1)
FROM targets, (VALUES ('cuda'), ('opencl'))
WHERE (shape, column1) NOT IN (SELECT shape, api FROM timed WHERE peer IS NULL AND ms > 0)
UNION ALL
SELECT shape || ' has no time on PoCL' FROM figures WHERE api = 'cpu' AND through_opencl IS NULL
UNION ALL
SELECT 'scaling needs two sizes of each of five algorithms'
WHERE (SELECT count(*) FROM measured WHERE label = 'scaling') != 10;

-- Only where the peer ran on the GPU too.
CREATE TEMP VIEW headline AS
SELECT CASE algorithm WHEN 'kmeans' THEN 'k-means iteration (n, d, k)'
        WHEN 'reduce' THEN 'Correctly rounded sums of 2^28 floats'
        ELSE 'Assigning codes to 2^28 floats' END AS heading,
    replace(shape, ', 32 bits', '') AS shape, peer_ms / w.ms AS speedup, fastest_peer, time
FROM worded w JOIN targets t USING (shape)
WHERE api = 'cuda' AND algorithm IN ('kmeans', 'reduce', 'quantize') AND speedup IS NOT NULL
ORDER BY t.rowid;

-- Its rows, each group beneath a line for its heading.
CREATE TEMP VIEW headline_rows AS
SELECT iif(is_heading, heading, shape), is_heading, iif(is_heading, 'NaN', speedup),
    printf(iif(speedup < 9.95, '%.2f× %s', '%.0f× %s'), speedup, fastest_peer), time || ' ms'
FROM (SELECT *, row_number() OVER () AS place, heading IS NOT lag(heading) OVER () AS is_first
    FROM headline)
JOIN (SELECT 1 AS is_heading UNION SELECT 0) ON is_first OR NOT is_heading
ORDER BY place, is_heading DESC;
