-- Makes a database of scripts/measure small and fit to publish. Its parts become two runs: `drawn`,
-- and then `chosen`.
PRAGMA foreign_keys = ON;

CREATE TEMP TABLE parts AS
SELECT id, label IN ('drawn_kmeans', 'drawn_sums', 'cpu', 'drawn') AS is_drawn,
    started, ended, exit_status
FROM runs;
CREATE TEMP TABLE wholes AS
SELECT is_drawn, iif(is_drawn, min(id), max(id)) AS id,
    (SELECT min(started) FROM parts) AS started, max(ended) AS ended,
    max(exit_status) AS exit_status
FROM parts WHERE ended IS NOT NULL GROUP BY is_drawn;

UPDATE measurements SET run_id = wholes.id
FROM parts JOIN wholes USING (is_drawn) WHERE parts.id = run_id;
DELETE FROM runs WHERE id NOT IN (SELECT id FROM wholes);
UPDATE runs SET started = wholes.started, ended = wholes.ended, exit_status = wholes.exit_status,
    label = iif(is_drawn, 'drawn', 'chosen'), command = 'scripts/measure FOLDER',
    working_directory = NULL, working_commit = NULL, host = NULL, variables = NULL
FROM wholes WHERE wholes.id = runs.id;

-- Paths keep their last part.
UPDATE measurements SET loaded = NULL,
    input_path = replace(input_path, rtrim(input_path, replace(input_path, '/', '')), ''),
    plugins = iif(plugins IS NULL, NULL, json_array(iif(libraries IS NULL, variant || '.so', 'peers.ini')));
DELETE FROM kernel_files;
UPDATE devices SET uuid = NULL;

-- A result with many datapoints keeps those of its median repetition.
CREATE TEMP TABLE medians AS
SELECT measurement_id, repetition, min(abs(span_ns - median_ns))
FROM repetitions JOIN measurements ON id = measurement_id
WHERE believed AND id IN (SELECT measurement_id FROM datapoints GROUP BY 1 HAVING count(*) > 40)
GROUP BY measurement_id;
DELETE FROM datapoints
WHERE repetition != (SELECT repetition FROM medians m WHERE m.measurement_id = datapoints.measurement_id);

-- Of the diffs within their bounds, those of the checking pass's last iteration stay.
DELETE FROM diffs
WHERE mismatches = 0 AND (repetition IS NOT NULL OR
    iteration + 1 < (SELECT iterations FROM measurements WHERE id = measurement_id));

VACUUM;
