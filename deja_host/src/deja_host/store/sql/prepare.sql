-- Settings and macros of every connection.
SET enable_progress_bar = false;
-- Each checkpoint of a draft writes its last row groups again, and leaves holes in the file.
SET checkpoint_threshold = '1GB';
-- DuckDB tries every method on every column. These never win here.
SET disabled_compression_methods = 'dictionary,fsst,roaring,alp,alprd';
-- A join hands up to this many keys to the scan beneath it, which then uses its index or its zone maps.
SET dynamic_or_filter_threshold = 512;

-- The values of a kept plan, as one row with these columns; see plans.py.
CREATE MACRO given(shape) AS TABLE
SELECT unnest(from_json_strict(value, shape)) FROM duckdb_variables() WHERE name = 'given';

CREATE MACRO is_speech(role) AS role IN ('user', 'assistant');
CREATE MACRO is_bulky(role) AS role IN ('tool-output', 'edit');

-- What postings are sorted and found by: `heading(stem) + role_number(role)`. A number is written and compared
-- faster than two texts.
CREATE MACRO heading(stem) AS md5_number_lower(stem) >> 3 << 3;
CREATE MACRO role_number(role) AS list_position(['user', 'assistant', 'title', 'summary', 'command', 'files'], role)::UBIGINT;

-- The bits of a record's stance.
CREATE MACRO chose(stance) AS stance & 1 > 0;
CREATE MACRO concluded(stance) AS stance & 3 > 0;
CREATE MACRO reverted(stance) AS stance & 4 > 0;

-- What the catalog needs to know of each span. A segment stores this, and the catalog works it out again
-- for the spans that a later one has cut short.
CREATE MACRO summarise(relation) AS TABLE
SELECT
    span,
    max(rid) AS last_rid,
    max(position) + 1 AS next_position,
    count(*) AS records,
    count(*) FILTER (is_speech(role)) AS turns,
    coalesce(sum(length) FILTER (is_speech(role)), 0)::BIGINT AS length,
    epoch_ms(min(time)) AS first_time,
    epoch_ms(max(time)) AS last_time,
    min(rid) FILTER (role = 'user') AS task_rid,
    max(rid) FILTER (role = 'assistant') AS answer_rid,
    arg_min(left(passage, 300), rid) FILTER (role = 'user') AS opening,
    list(DISTINCT path) FILTER (role = 'edit' AND failed IS NOT true) AS touched,
    bool_or(chose(stance)) AS chose,
    max(position) FILTER (concluded(stance)) AS concluded_at,
    max(position) FILTER (reverted(stance)) AS reverted_at
FROM query_table(relation)
GROUP BY span;

-- BM25's weight for a word that occurs `tf` times in a text `relative_length` times as long as the average.
CREATE MACRO saturated(tf, relative_length) AS 2.2e0 * tf / (tf + 1.2 * (0.25 + 0.75 * relative_length));
-- BM25's weight for a word that so many of all sessions hold.
CREATE MACRO idf(holders, sessions) AS ln(1 + (sessions - holders + 0.5e0) / (holders + 0.5e0));
