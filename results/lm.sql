-- Views of the published run of lm: one named table_NAME for each of its tables in
-- docs/performance.md. The targets are stated here. Times are in milliseconds.

-- The least costs of the BAL problems are from Ceres Solver.
CREATE TEMP TABLE scenes (file, shape, least_cost, target);
INSERT INTO scenes VALUES
    ('problem-49-7776-pre.txt.bz2', 'Ladybug-49', 1.334425e4, 6),
    ('problem-16-22106-pre.txt.bz2', 'Dubrovnik-16', 1.803390e4, 10),
    ('ladybug-36x4.bal', 'Ladybug-49 enlarged', 36 * 4 * 1.334425e4, 150);

CREATE TEMP TABLE measured AS
SELECT r.*, median_ns / 1e6 AS ms,
    CASE WHEN variant = 'stored' THEN backend
        WHEN parameters ->> 'damping' < 1e-4 THEN 'bold_' || variant ELSE variant END AS who,
    (SELECT max(setup_ns) / 1e6 FROM processes p WHERE p.measurement_id = r.measurement_id) AS opening,
    (SELECT json_group_object(name, value) FROM metrics v
        WHERE v.measurement_id = r.measurement_id AND iteration IS NULL) AS final
FROM results r JOIN devices d ON d.id = device_id
WHERE status != 'unsupported' AND NOT (is_cpu AND backend = 'opencl');

CREATE TEMP TABLE scene_times AS
SELECT scenes.rowid AS place, shape, target, who, opening,
    (SELECT median_ns / 1e6 FROM stage_times s
        WHERE s.measurement_id = m.measurement_id AND stage = 'load') AS loading,
    (SELECT end_ns / 1e6 FROM (
        SELECT max(start_ns + duration_ns) AS end_ns, count(*) OVER () AS samples,
            row_number() OVER (ORDER BY max(start_ns + duration_ns)) AS rank
        FROM believed_datapoints p
        WHERE p.measurement_id = m.measurement_id AND p.iteration <= (
            SELECT min(iteration) FROM metrics v WHERE v.measurement_id = m.measurement_id
                AND name = 'cost' AND value <= 1.01 * least_cost)
        GROUP BY repetition) WHERE rank = samples / 2 + 1) AS ms
FROM measured m JOIN scenes ON file = input_path;

CREATE TEMP VIEW table_lmscenes AS
SELECT shape AS "Case", printf('%.3g', cuda + opening) AS H100,
    printf('%.3g, %.3g', opening, loading) AS "Of that: opening, loading",
    target || iif(cuda + opening <= target, '', ' **missed**') AS Target,
    printf('%.2f', opencl / cuda) || iif(opencl / cuda <= 1.15, '', ' **missed**') AS "OpenCL / CUDA",
    iif(cpu IS NULL, '', printf('%.3g', cpu)) AS "`cpu`",
    iif(ceres IS NULL, '', printf('%.3g', ceres)) AS Ceres
FROM (SELECT place, shape, target, max(ms) FILTER (WHERE who = 'cuda') AS cuda,
    max(opening) FILTER (WHERE who = 'cuda') AS opening,
    max(loading) FILTER (WHERE who = 'cuda') AS loading,
    max(ms) FILTER (WHERE who = 'opencl') AS opencl,
    max(ms + opening) FILTER (WHERE who = 'cpu') AS cpu,
    max(ms) FILTER (WHERE who = 'ceres') AS ceres
    FROM scene_times GROUP BY place)
ORDER BY place;

-- A peer that ends over 1% above our cost has no time.
CREATE TEMP TABLE graph_times AS
SELECT *, iif(ms IS NULL, 'stalls', printf('%.*f', max(0, 2 - CAST(floor(log10(ms)) AS INTEGER)), ms)) AS time
FROM (SELECT input_path, who, parameters ->> 'poses' AS poses, opening, final ->> 'cost' AS cost,
    iif(status = 'ok' AND final ->> 'cost' <= 1.01 * min(final ->> 'cost') OVER (PARTITION BY input_path),
        ms, NULL) AS ms
    FROM measured WHERE input_path GLOB '*.g2o');

CREATE TEMP VIEW table_lmgraphs AS
SELECT replace(input_path, '.g2o', '') AS Graph, printf('%,d', poses) AS Poses, cost AS Cost,
    cuda_time AS H100, printf('%.2f', opencl / cuda) || iif(opencl / cuda <= 1.15, '', ' **missed**')
        AS "OpenCL / CUDA",
    cpu_time AS "`cpu`", ceres AS "Ceres, and undamped", gtsam AS GTSAM,
    iif(peer IS NULL, '', printf('%.1f, %.1f', peer / cuda, peer / cpu) ||
        iif(poses <= 500 OR peer >= 2 * max(cuda, cpu), '', ' **missed**')) AS "Speed-up: H100, `cpu`"
FROM (SELECT input_path, poses, printf('%.6g', max(cost) FILTER (WHERE who = 'cuda')) AS cost,
    max(ms) FILTER (WHERE who = 'cuda') AS cuda, max(time) FILTER (WHERE who = 'cuda') AS cuda_time,
    max(ms) FILTER (WHERE who = 'opencl') AS opencl,
    max(ms) FILTER (WHERE who = 'cpu') AS cpu, max(time) FILTER (WHERE who = 'cpu') AS cpu_time,
    max(time) FILTER (WHERE who = 'ceres') || ', ' || max(time) FILTER (WHERE who = 'bold_ceres') AS ceres,
    max(time) FILTER (WHERE who = 'gtsam') AS gtsam,
    min(ms) FILTER (WHERE who IN ('ceres', 'bold_ceres', 'gtsam')) AS peer
    FROM graph_times GROUP BY input_path) g
ORDER BY g.poses;

CREATE TEMP VIEW table_lmgrowth AS
SELECT printf('%,d', parameters ->> 'poses') AS Poses,
    printf('%.3g', (final ->> 'factor_entries') / 1e6) AS "Factor: millions of entries",
    printf('%.3g', (final ->> 'factor_products') / 1e9) AS "Billions of products",
    iterations AS Iterations, printf('%.0f', ms) AS H100,
    printf('%.0f', (SELECT median_ns / 1e6 FROM stage_times s
        WHERE s.measurement_id = m.measurement_id AND stage = 'factor')) AS "One factorisation",
    printf('%.0f', (final ->> 'device_bytes') / 1e6) AS "Device memory, MB"
FROM measured m WHERE input_path IS NULL AND who = 'cuda' ORDER BY parameters ->> 'poses';

-- What would leave a gap in a table. A run with any is not published.
CREATE TEMP VIEW flaws AS
SELECT printf('%s on %s, %s: %s', variant, device, case_name, status)
FROM results WHERE status != 'ok' AND variant != 'gtsam'
UNION ALL
SELECT printf('%s has no time through %s', shape, column1) FROM scenes, (VALUES ('cuda'), ('opencl'))
WHERE (shape, column1) NOT IN (SELECT shape, who FROM scene_times WHERE ms > 0)
UNION ALL
SELECT DISTINCT printf('%s has no result of %s', input_path, column1)
FROM graph_times, (VALUES ('cuda'), ('opencl'), ('cpu'), ('ceres'), ('bold_ceres'), ('gtsam'))
WHERE (input_path, column1) NOT IN (SELECT input_path, who FROM graph_times)
UNION ALL
SELECT 'there are no pose graphs' WHERE NOT EXISTS (SELECT * FROM graph_times)
UNION ALL
SELECT 'growth needs two sizes' WHERE (SELECT count(*) FROM table_lmgrowth) != 2;
