-- Views of the published run: one named table_NAME for each table of docs/performance.md and the
-- README, and plot_NAME for each plot. The targets are stated here. Times are in milliseconds.

CREATE TEMP TABLE targets (shape, ms);
INSERT INTO targets VALUES
    ('2^26, 4, 4', 0.55), ('2^24, 16, 16', 0.8), ('2^22, 64, 256', 1.4),
    ('2^20, 128, 1024', 0.65), ('10^5, 768, 1024, sphere', 1.0), ('10^6, 64, 256, uniform', 0.19),
    ('10^6, 100, 10', 0.18), ('2·10^5, 784, 10', 0.4), ('10^7, 4, 2048', 5.3),
    ('4·10^6, 32, 32', 0.35), ('2·10^6, 50, 20', 0.3), ('lloyd, 2^18', 1.0), ('lloyd, 2^26', 3.8);

-- The least costs are from Ceres Solver. Caspar was measured apart, as was cuML.
CREATE TEMP TABLE scenes (file, scene, least_cost, target, caspar);
INSERT INTO scenes VALUES
    ('problem-49-7776-pre.txt.bz2', 'Ladybug-49', 1.334425e4, 6, 20.7),
    ('problem-16-22106-pre.txt.bz2', 'Dubrovnik-16', 1.803390e4, 10, 47.7),
    ('ladybug-36x4.bal', 'Ladybug-49 enlarged', 36 * 4 * 1.334425e4, 150, 308);
CREATE TEMP VIEW cuml AS SELECT 465 AS cuml, 0.688 AS cuml_accuracy;

CREATE TEMP TABLE peer_names (variant, peer);
INSERT INTO peer_names VALUES
    ('flash_kmeans_f16', 'Flash-KMeans'), ('pytorch', 'PyTorch'), ('cub', 'CUB'),
    ('cublas', 'cuBLAS'), ('thrust', 'Thrust'), ('openblas', 'OpenBLAS'),
    ('scikit_learn', 'scikit-learn'), ('ceres', 'Ceres'), ('gtsam', 'GTSAM');

-- ---- Words ----

CREATE TEMP TABLE numbers AS
SELECT DISTINCT value, CASE
    WHEN value > 5000 AND value & (value - 1) = 0 THEN printf('2^%g', log2(value))
    WHEN value >= 1e5 AND value GLOB '?0*' AND rtrim(value, '0') GLOB '?'
        THEN iif(value GLOB '1*', '', substr(value, 1, 1) || '·') || '10^' || (length(value) - 1)
    ELSE printf('%d', value) END AS number
FROM cases, json_each(parameters) WHERE type = 'integer';

CREATE TEMP TABLE shapes AS
SELECT id AS case_id, CASE algorithm
    WHEN 'kmeans' THEN printf('%s, %d, %d', n.number, parameters ->> 'd', parameters ->> 'k') ||
        replace(', ' || (parameters ->> 'data'), ', blobs', '')
    WHEN 'reduce' THEN printf('%s, %s × %s', parameters ->> 'op', r.number, c.number) ||
        replace(', ' || (parameters ->> 'data'), ', uniform', '')
    WHEN 'quantize' THEN printf('%s, %s', parameters ->> 'method', n.number)
    ELSE name END || iif(parameters ->> 'type' = 'f64', ', f64', '') AS shape
FROM cases LEFT JOIN numbers n ON n.value = parameters ->> 'n'
LEFT JOIN numbers r ON r.value = parameters ->> 'rows'
LEFT JOIN numbers c ON c.value = parameters ->> 'cols';

-- ---- Times ----

-- That of k-means is its mean iteration's, and a scene's is to within 1% of the least cost, with
-- opening the variant. A peer that ends over 1% above a pose graph's least cost has none.
CREATE TEMP TABLE measured AS
SELECT *, iif(ms IS NULL, iif(algorithm = 'lm', 'stalls', status),
    printf('%.*f', max(0, 2 - CAST(floor(log10(ms)) AS INTEGER)), ms)) AS time
FROM (SELECT *, CASE
    WHEN algorithm = 'kmeans' THEN 1.0 * median_ns / iterations
    WHEN scene IS NOT NULL THEN iif(peer IS NULL, opening_ns, 0) + (
        SELECT end_ns FROM (
            SELECT max(start_ns + duration_ns) AS end_ns, count(*) OVER () AS samples,
                row_number() OVER (ORDER BY max(start_ns + duration_ns)) AS place
            FROM believed_datapoints p
            WHERE p.measurement_id = m.measurement_id AND p.iteration <= (
                SELECT min(iteration) FROM metrics v WHERE v.measurement_id = m.measurement_id
                    AND name = 'cost' AND value <= 1.01 * least_cost)
            GROUP BY repetition) WHERE place = samples / 2 + 1)
    WHEN algorithm != 'lm' OR
        final ->> 'cost' <= 1.01 * min(final ->> 'cost') OVER (PARTITION BY input_path)
        THEN median_ns
    END / 1e6 AS ms
    FROM (SELECT r.*, peer, backend, shape, scenes.*, coalesce(input_path, case_id) AS problem,
        (SELECT max(setup_ns) FROM processes p WHERE p.measurement_id = r.measurement_id)
            AS opening_ns,
        (SELECT json_group_object(name, value) FROM metrics v
            WHERE v.measurement_id = r.measurement_id AND iteration IS NULL) AS final
        FROM results r JOIN devices d ON d.id = device_id JOIN shapes USING (case_id)
        LEFT JOIN peer_names USING (variant) LEFT JOIN scenes ON file = input_path
        WHERE status != 'unsupported') m);

-- Ours on cuda or cpu, beside the fastest peer there. Those of lm are all on the cpu.
CREATE TEMP TABLE figures AS
SELECT *, peer_ms / ms AS speedup,
    coalesce(fastest_peer || ' ' || peer_time, '') AS beside,
    iif(peer_ms IS NULL, '', printf(iif(peer_ms / ms < 9.95, '%.2f', '%.0f'), peer_ms / ms)) AS ratio,
    iif(opencl_ms IS NULL, '', printf('%.2f', opencl_ms / ms) ||
        iif(opencl_ms > 1.15 * ms, ' **missed**', '')) AS opencl,
    iif(most IS NULL, '', printf('%g', most) || iif(ms <= most, '', ' **missed**')) AS verdict,
    printf('%.0f%%', least_bytes / median_ns / (SELECT rate FROM ceilings c
        WHERE c.device_id = f.device_id AND resource = 'memory') * 100) AS of_bandwidth
FROM (SELECT ours.*, theirs.peer AS fastest_peer, theirs.ms AS peer_ms, theirs.time AS peer_time,
    coalesce(ours.target, (SELECT ms FROM targets t WHERE t.shape = ours.shape)) AS most,
    (SELECT ms FROM measured o WHERE (o.case_id, o.variant, o.backend, ours.backend) =
        (ours.case_id, ours.variant, 'opencl', 'cuda')) AS opencl_ms
    FROM measured ours LEFT JOIN measured theirs ON theirs.measurement_id = (
        SELECT measurement_id FROM measured t WHERE t.peer IS NOT NULL AND t.problem = ours.problem
            AND (t.backend = ours.backend OR t.algorithm = 'lm') ORDER BY t.ms NULLS LAST)
    WHERE ours.peer IS NULL AND ours.backend != 'opencl' AND ours.algorithm != 'ceilings') f
ORDER BY measurement_id;

CREATE TEMP VIEW chosen AS
SELECT * FROM figures WHERE label = 'chosen' AND backend = 'cuda';

-- A sum's limit on a GPU is a microsecond more than 1.15 times the peer's time.
CREATE TEMP VIEW drawn AS
SELECT *, iif(algorithm = 'kmeans', 'k-means', 'sums') ||
        iif(backend = 'cuda', ' on the H100', ' on cpu') AS sweep,
    CASE WHEN algorithm = 'kmeans' THEN speedup < iif(backend = 'cuda', 1, 2)
        WHEN backend = 'cuda' THEN ms > 1.15 * peer_ms + 0.001 END AS is_missed
FROM figures WHERE label = 'drawn';

-- ---- Tables ----

CREATE TEMP VIEW table_ceilings AS
SELECT CASE backend WHEN 'cuda' THEN 'CUDA' WHEN 'opencl' THEN 'OpenCL' ELSE '`cpu`' END AS Device,
    printf('%.0f', max(gb_per_s) FILTER (WHERE probe = 'read')) AS "Read, GB/s",
    printf('%.0f', max(gb_per_s) FILTER (WHERE probe = 'copy')) AS "Copy, GB/s",
    iif(backend = 'cpu', '', printf('%.1f', max(transfer_bytes / median_ns))) AS "Pinned upload, GB/s",
    printf('%.1f', max(gflop_per_s) / 1000) AS "f32 `fma`, TFLOP/s"
FROM (SELECT *, parameters ->> 'probe' AS probe FROM measured WHERE algorithm = 'ceilings')
GROUP BY backend ORDER BY min(measurement_id);

CREATE TEMP VIEW table_drawn AS
SELECT sweep AS Sweep, count(speedup) AS Shapes,
    printf('%.2f', exp(avg(ln(speedup)))) AS "Geometric mean",
    printf('%.2f', min(speedup)) AS Least, sum(speedup < 1) AS Lost,
    coalesce(sum(is_missed), '') AS Missed,
    iif(count(opencl_ms), printf('%.2f, %.2f', exp(avg(ln(opencl_ms / ms))), max(opencl_ms / ms)), '')
        AS "OpenCL / CUDA: mean, most"
FROM drawn GROUP BY sweep ORDER BY min(measurement_id);

CREATE TEMP VIEW table_worst AS
SELECT sweep AS Sweep, shape AS Shape, time AS gpubench, beside AS Peer,
    ratio || iif(is_missed, ' **missed**', '') AS "Speed-up"
FROM (SELECT *, row_number() OVER (PARTITION BY sweep ORDER BY speedup) AS place,
    min(measurement_id) OVER (PARTITION BY sweep) AS first FROM drawn WHERE speedup IS NOT NULL)
WHERE place <= 2 ORDER BY first, place;

CREATE TEMP VIEW table_kmeans AS
SELECT shape AS "n, d, k", time AS gpubench, verdict AS Target, peer_time AS "Flash-KMeans",
    ratio AS "Speed-up", opencl AS "OpenCL / CUDA"
FROM chosen WHERE variant = 'fused' AND iterations = 3;

CREATE TEMP VIEW table_pruned AS
SELECT p.shape AS "n, d, k", f.time AS "`fused`", p.time AS "`pruned`",
    printf('%.0f%%', 100 * (p.final ->> 'labelled')) AS "Labelled by `pruned`"
FROM chosen p JOIN chosen f USING (case_id) WHERE p.variant = 'pruned' AND f.variant = 'fused';

CREATE TEMP VIEW table_buffered AS
SELECT '`' || coalesce(settings ->> 'staging', 'auto') || '`' AS "`staging`", time AS "`buffered`",
    printf('%.0f%%', 100 * share) AS "Of the upload rate",
    printf('%d%%', least) || iif(100 * share >= least, '', ' **missed**') AS Target
FROM (SELECT *, iif(settings ->> 'staging' = 'ring', 80, 90) AS least FROM chosen)
JOIN ceiling_shares USING (measurement_id)
WHERE variant = 'buffered' AND resource = 'transfer' ORDER BY measurement_id;

CREATE TEMP VIEW table_sums AS
SELECT shape AS "Case", time AS gpubench, beside AS Peer,
    ratio || iif(ms > iif(parameters ->> 'data' = 'wide_range', 2, 1.15) * peer_ms + 0.001,
        ' **missed**', '') AS "Speed-up",
    of_bandwidth AS "Of bandwidth", opencl AS "OpenCL / CUDA"
FROM chosen WHERE algorithm = 'reduce';

CREATE TEMP VIEW table_quantize AS
SELECT shape AS "Method, values", time AS gpubench, verdict AS Target, peer_time AS Thrust,
    ratio AS "Speed-up", opencl AS "OpenCL / CUDA",
    (SELECT group_concat(printf('%.3g', s.median_ns / 1e6), ', ') FROM (
        SELECT s.median_ns FROM measured m JOIN stage_times s USING (measurement_id)
        WHERE m.case_id = c.case_id AND backend = 'cuda' AND stage = 'quantize' ORDER BY peer) s)
        AS "The codes alone: ours, Thrust"
FROM chosen c WHERE algorithm = 'quantize';

CREATE TEMP VIEW table_forest AS
SELECT time AS H100, opencl AS "OpenCL / CUDA",
    (SELECT time FROM figures f WHERE f.case_id = c.case_id AND backend = 'cpu') AS "`cpu`",
    cuml AS "cuML, apart", printf('%.0f', cuml / ms) AS "Speed-up",
    printf('%.3f, %.3f', final ->> 'accuracy', cuml_accuracy) AS "Accuracy: ours, cuML's"
FROM chosen c, cuml WHERE algorithm = 'forest';

CREATE TEMP VIEW solves AS
SELECT c.*, host.time AS cpu_time, host.ms AS cpu_ms,
    (SELECT time FROM measured m WHERE m.problem = c.problem AND variant = 'gtsam') AS gtsam,
    (SELECT time FROM measured m WHERE m.problem = c.problem AND variant = 'ceres'
        ORDER BY ms NULLS LAST) AS ceres
FROM chosen c LEFT JOIN figures host ON host.case_id = c.case_id AND host.backend = 'cpu'
WHERE c.algorithm = 'lm';

CREATE TEMP VIEW table_graphs AS
SELECT replace(input_path, '.g2o', '') AS Graph, printf('%,d', parameters ->> 'poses') AS Poses,
    time AS H100, opencl AS "OpenCL / CUDA", cpu_time AS "`cpu`", ceres AS Ceres, gtsam AS GTSAM,
    iif(peer_ms IS NULL, '', printf('%.1f, %.1f', speedup, peer_ms / cpu_ms) ||
        iif(peer_ms >= 2 * max(ms, cpu_ms), '', ' **missed**')) AS "Speed-up: H100, `cpu`"
FROM solves WHERE scene IS NULL ORDER BY parameters ->> 'poses';

CREATE TEMP VIEW table_scenes AS
SELECT scene AS Problem, time AS H100, verdict AS Target, caspar AS "Caspar, apart",
    opencl AS "OpenCL / CUDA", cpu_time AS "`cpu`", ceres AS Ceres
FROM solves WHERE scene IS NOT NULL ORDER BY measurement_id;

CREATE TEMP VIEW table_readme AS
WITH picked (shape, work) AS (VALUES
    ('2^26, 4, 4', 'a k-means iteration, 2^26 points, d = 4, k = 4'),
    ('2^20, 128, 1024', 'the same, 2^20 points, d = 128, k = 1024'),
    ('sum, 2^14 × 2^14', 'the correctly rounded sum of 2^28 floats'),
    ('sum, 1000 × 1000', 'the same of 10^6 floats'),
    ('lloyd, 2^26', 'training and applying a 256-level quantizer, 2^26 floats'))
SELECT work AS Work, time || ' ms' AS gpubench, peer || ' ms' AS "Strongest peer on the GPU",
    printf('%.*f', iif(speedup < 9.95, 1 + (speedup < 1.5), 0), speedup) AS "Speed-up"
FROM (
    SELECT algorithm, measurement_id, work, time, speedup,
        fastest_peer || CASE algorithm WHEN 'kmeans' THEN ' in f16' WHEN 'reduce' THEN ', approximate'
            ELSE '' END || ': ' || peer_time AS peer
    FROM picked JOIN chosen USING (shape) WHERE variant != 'buffered'
    UNION ALL
    SELECT algorithm, measurement_id, 'a forest of 64 trees of depth 12, on 2^20 rows', time,
        cuml / ms, 'cuML, measured apart: ' || cuml
    FROM chosen, cuml WHERE algorithm = 'forest'
    UNION ALL
    SELECT algorithm, measurement_id, 'bundle adjustment of Ladybug-49, to within 1%', time,
        caspar / ms, 'Caspar, measured apart: ' || caspar
    FROM chosen WHERE scene = 'Ladybug-49')
ORDER BY measurement_id;

-- What would leave a gap in a table. A peer that is wrong is a result.
CREATE TEMP VIEW flaws AS
SELECT printf('%s on %s, %s: %s', variant, device, case_name, status)
FROM results LEFT JOIN peer_names USING (variant)
WHERE status != 'ok' AND (peer IS NULL OR status NOT IN ('unsupported', 'wrong'))
UNION ALL
SELECT peer || ' has no result' FROM peer_names
WHERE variant NOT IN (SELECT variant FROM measured WHERE status = 'ok')
UNION ALL
SELECT shape || ' has no time through CUDA and OpenCL' FROM targets
WHERE shape NOT IN (SELECT shape FROM chosen WHERE opencl_ms IS NOT NULL);

-- ---- Plots ----

-- Where the peer ran on the GPU too. Each group is beneath a line for its heading.
CREATE TEMP VIEW plot_peers AS
SELECT iif(is_heading, heading, shape), is_heading, iif(is_heading, 'NaN', speedup),
    ratio || '×' || iif(algorithm = 'reduce', ' ' || fastest_peer, '')
FROM (SELECT *, algorithm IS NOT lag(algorithm) OVER (ORDER BY measurement_id) AS is_first,
    CASE algorithm WHEN 'kmeans' THEN 'k-means (n, d, k), over Flash-KMeans in f16'
        WHEN 'reduce' THEN 'Correctly rounded sums, over approximate ones'
        ELSE 'Quantizers, over Thrust' END AS heading
    FROM chosen WHERE speedup IS NOT NULL AND algorithm != 'lm' AND variant != 'buffered')
JOIN (SELECT 1 AS is_heading UNION SELECT 0) ON is_first OR NOT is_heading
ORDER BY measurement_id, is_heading DESC;

CREATE TEMP VIEW plot_drawn AS
SELECT sweep, least_bytes / iterations, speedup FROM drawn WHERE speedup IS NOT NULL;
