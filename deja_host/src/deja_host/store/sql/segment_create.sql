-- The tables of a segment. Format 1 is `spans`, `sources`, and the columns of `records` down to `new_text`.
-- All the rest is derived from those, and may change in any release.
CREATE TABLE draft.spans (
    span BIGINT, harness VARCHAR, source VARCHAR, start INTEGER, clues VARCHAR[],
    id VARCHAR, cwd VARCHAR, title VARCHAR, branch VARCHAR, model VARCHAR, parent VARCHAR, relation VARCHAR,
    agent VARCHAR, repository VARCHAR, remote VARCHAR, project_hint VARCHAR, started BIGINT, updated BIGINT
);

CREATE TABLE draft.sources (
    harness VARCHAR, source VARCHAR, path VARCHAR, stamp VARCHAR, reader VARCHAR,
    cursor VARCHAR, skipped VARCHAR, error VARCHAR, read_at BIGINT
);

CREATE TABLE draft.records (
    rid BIGINT,
    span BIGINT,
    position INTEGER,
    role VARCHAR,
    -- The text is in one of these two. A passage is quick to fetch; bulk is a fifth of its size.
    passage VARCHAR,
    bulk VARCHAR USING COMPRESSION zstd,
    time TIMESTAMP,
    call_id VARCHAR,
    tool VARCHAR,
    exit_code BIGINT,
    failed BOOLEAN,
    path VARCHAR,
    new_text VARCHAR USING COMPRESSION zstd,
    length INTEGER,
    stance UTINYINT,
    digest UINTEGER
);

-- `heading` stands for a stem and a role; see the macro of that name.
CREATE TABLE draft.postings (
    heading UBIGINT, word VARCHAR, rid BIGINT, tf INTEGER, length INTEGER, stance UTINYINT,
    span BIGINT AS (rid & -4096)
);

CREATE TABLE draft.vocabulary (word VARCHAR, stem VARCHAR);

-- Which spans hold each stem in their bulk. A block is 32 spans in a row, and `members` has a bit for each.
CREATE TABLE draft.sieve (stem VARCHAR, role VARCHAR, blocks STRUCT(block BIGINT, members UINTEGER)[]);

-- One row for each step of a command. `doubtful`: the command's status may hide a failure. `alone`: its
-- status is this step's.
CREATE TABLE draft.runs (
    rid BIGINT, span BIGINT, role VARCHAR, position INTEGER, time BIGINT, call UBIGINT, failed BOOLEAN,
    exit_code BIGINT, step UTINYINT, text VARCHAR, form VARCHAR, looks BOOLEAN, doubtful BOOLEAN, alone BOOLEAN
);
-- The error lines of outputs and prompts. `place` 0 is the most telling one of its record.
CREATE TABLE draft.errors (
    signature VARCHAR, rid BIGINT, span BIGINT, role VARCHAR, position INTEGER, time BIGINT, call UBIGINT,
    failed BOOLEAN, place UTINYINT, grade UTINYINT, line VARCHAR, file VARCHAR
);
-- Files that were opened or edited, by their names in lower case. `replaced`: the edit took text away.
CREATE TABLE draft.touches (
    name VARCHAR, path VARCHAR, rid BIGINT, span BIGINT, role VARCHAR, position INTEGER, time BIGINT,
    replaced BOOLEAN
);
-- Where redaction left a marker, and of which kind.
CREATE TABLE draft.masks (rid BIGINT, span BIGINT, role VARCHAR, position INTEGER, time BIGINT, kind VARCHAR);
