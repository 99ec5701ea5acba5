-- met('t') is the visible rows of t, a part of `errors`, that are real: those of a failed call, of a prompt,
-- and of a command whose status may hide a failure. `run` is the rid of the command, if there was one.
CREATE MACRO met(relation) AS TABLE
WITH
seen AS MATERIALIZED (FROM gated(relation)),
called AS MATERIALIZED (
    SELECT rid, span, role, position, call, doubtful, looks AND alone AS looks
    FROM runs SEMI JOIN seen USING (call)
    WHERE step = 0
),
-- A harness may use one call id many times, so the latest call before the output is its own.
paired AS (
    SELECT seen.rid, arg_max({run: ran.rid, doubtful: doubtful, looks: looks}, ran.position) AS ran
    FROM seen JOIN gated('called') AS ran USING (session, call)
    WHERE ran.position < seen.position AND seen.role <> 'user'
    GROUP BY seen.rid
)
SELECT seen.*, ran.run AS run, ran.looks AS looks
FROM seen LEFT JOIN paired USING (rid)
WHERE failed OR role = 'user' OR ran.doubtful;

-- judged('t') is the visible rows of t, a part of `runs`, with `worked`: null where nothing tells.
CREATE MACRO judged(relation) AS TABLE
WITH
steps AS MATERIALIZED (FROM gated(relation)),
printed AS MATERIALIZED (
    FROM errors SEMI JOIN (FROM steps WHERE doubtful) AS steps USING (call) WHERE place = 0 AND failed IS NOT true
)
SELECT
    steps.*,
    CASE WHEN failed OR rid IN (SELECT run FROM met('printed') WHERE run IS NOT NULL)
        THEN if(alone, false, NULL) ELSE NOT failed
    END AS worked
FROM steps;

-- RE2 has no "and", and DuckDB compiles a pattern once only if it is constant. Hence six fixed places.
CREATE MACRO all_match(text, patterns) AS
    regexp_matches(text, patterns[1], 'i') AND regexp_matches(text, patterns[2], 'i')
    AND regexp_matches(text, patterns[3], 'i') AND regexp_matches(text, patterns[4], 'i')
    AND regexp_matches(text, patterns[5], 'i') AND regexp_matches(text, patterns[6], 'i');
