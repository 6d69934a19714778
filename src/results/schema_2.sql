-- From version 1 to 2. Once released it never changes: later versions are further files.
-- A field of columns.c says what its column holds for the rows of version 1.

-- Who took the times: we, a peer's script, or another tool.
ALTER TABLE measurements ADD COLUMN origin TEXT NOT NULL DEFAULT 'measured'
    CHECK (origin IN ('measured', 'peer', 'tool'));

-- The program of another tool's benchmark, which is the first word of its command.
ALTER TABLE measurements ADD COLUMN executable TEXT;

-- Whether its commands were queued behind the blocker. NULL where that is not known.
ALTER TABLE repetitions ADD COLUMN held INTEGER;

-- How it was timed. A measurement has its processes' timer, or 'mixed', and their largest figures.
ALTER TABLE processes ADD COLUMN timer TEXT;
ALTER TABLE processes ADD COLUMN tick_ns INTEGER;
ALTER TABLE processes ADD COLUMN floor_ns INTEGER;
ALTER TABLE processes ADD COLUMN overhead_ns INTEGER;
ALTER TABLE measurements ADD COLUMN timer TEXT;
ALTER TABLE measurements ADD COLUMN tick_ns INTEGER;
ALTER TABLE measurements ADD COLUMN floor_ns INTEGER;
ALTER TABLE measurements ADD COLUMN overhead_ns INTEGER;

-- A copy between the host and the device.
ALTER TABLE datapoints ADD COLUMN is_transfer INTEGER NOT NULL DEFAULT 0;

-- A JSON array, with the digest, registers, spills, memory and occupancy of each CUDA kernel.
ALTER TABLE measurements ADD COLUMN machine_code TEXT;

-- Its suite asks only for a check of this size, so a gate expects no times.
ALTER TABLE measurements ADD COLUMN untimed INTEGER NOT NULL DEFAULT 0;

-- A reproducible result whose digest the run held against no other.
ALTER TABLE measurements ADD COLUMN uncompared INTEGER NOT NULL DEFAULT 0;

-- The versions of Python and of its libraries, for a variant that is a Python function.
ALTER TABLE measurements ADD COLUMN libraries TEXT;

-- A JSON object, with the digest of each plug-in, library and Python module of the user's by path.
ALTER TABLE measurements ADD COLUMN loaded TEXT;
